package foreign

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
)

// maxNesting is twice what XGBoost needs.
const maxNesting = 20

var errCutShort = errors.New("it is cut short")

// jsonOfUBJSON rewrites Universal Binary JSON as JSON, with quotes round numbers
// that are not finite.
func jsonOfUBJSON(file []byte) ([]byte, error) {
	u := &ubjson{in: file}
	u.value(u.byte(), 0)
	if u.err == nil && len(u.in) > 0 {
		return nil, errors.New("there are bytes after its end")
	}
	return u.out, u.err
}

// A ubjson reads zeros once it has an error.
type ubjson struct {
	in, out []byte
	err     error
}

func (u *ubjson) fail(err error) {
	if u.in = nil; u.err == nil {
		u.err = err
	}
}

// take needs n to be at most 8, or at most what is left.
func (u *ubjson) take(n int) []byte {
	if n > len(u.in) {
		u.fail(errCutShort)
		return make([]byte, n)
	}
	taken := u.in[:n]
	u.in = u.in[n:]
	return taken
}

func (u *ubjson) byte() byte { return u.take(1)[0] }

func (u *ubjson) skip(marker byte) bool {
	if len(u.in) == 0 || u.in[0] != marker {
		return false
	}
	u.in = u.in[1:]
	return true
}

func (u *ubjson) integer(marker byte) int64 {
	switch marker {
	case 'i':
		return int64(int8(u.byte()))
	case 'U':
		return int64(u.byte())
	case 'I':
		return int64(int16(binary.BigEndian.Uint16(u.take(2))))
	case 'l':
		return int64(int32(binary.BigEndian.Uint32(u.take(4))))
	case 'L':
		return int64(binary.BigEndian.Uint64(u.take(8)))
	}
	u.fail(fmt.Errorf("%q is no type of UBJSON's", marker))
	return 0
}

// length reads a count of things that each take at least a byte.
func (u *ubjson) length() int {
	n := u.integer(u.byte())
	if n < 0 || n > int64(len(u.in)) {
		u.fail(errCutShort)
		return 0
	}
	return int(n)
}

func (u *ubjson) value(marker byte, nesting int) {
	switch marker {
	case 'Z':
		u.out = append(u.out, "null"...)
	case 'T', 'F':
		u.out = strconv.AppendBool(u.out, marker == 'T')
	case 'd':
		u.float(float64(math.Float32frombits(binary.BigEndian.Uint32(u.take(4)))), 32)
	case 'D':
		u.float(math.Float64frombits(binary.BigEndian.Uint64(u.take(8))), 64)
	case 'C':
		u.text(1)
	case 'S':
		u.text(u.length())
	case '[':
		u.container('[', ']', nesting+1)
	case '{':
		u.container('{', '}', nesting+1)
	default:
		u.out = strconv.AppendInt(u.out, u.integer(marker), 10)
	}
}

func (u *ubjson) float(x float64, bits int) {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		u.out = fmt.Appendf(u.out, `"%v"`, x)
		return
	}
	u.out = strconv.AppendFloat(u.out, x, 'g', -1, bits)
}

func (u *ubjson) text(n int) {
	quoted, _ := json.Marshal(string(u.take(n))) // no string fails
	u.out = append(u.out, quoted...)
}

func (u *ubjson) container(opening, closing byte, nesting int) {
	if nesting > maxNesting {
		u.fail(errors.New("it is nested too deeply"))
	}
	kind, count := byte(0), -1
	if u.skip('$') {
		// Elements of these types take no bytes, so a short file could claim any number.
		if kind = u.byte(); kind == 'Z' || kind == 'T' || kind == 'F' {
			u.fail(fmt.Errorf("it has a list of nothing but %q", kind))
		}
	}
	if u.skip('#') {
		count = u.length()
	}
	u.out = append(u.out, opening)
	for i := 0; u.err == nil && i != count && (count >= 0 || !u.skip(closing)); i++ {
		if i > 0 {
			u.out = append(u.out, ',')
		}
		if opening == '{' {
			u.text(u.length())
			u.out = append(u.out, ':')
		}
		marker := kind
		if marker == 0 {
			marker = u.byte()
		}
		if u.value(marker, nesting); len(u.out) > 2*MaxBytes {
			u.fail(limitError{2 * MaxBytes >> 20, "MiB when written as JSON"})
		}
	}
	u.out = append(u.out, closing)
}
