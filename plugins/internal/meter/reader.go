package meter

import (
	"encoding/binary"
	"fmt"
	"iter"
	"math"
	"unicode/utf8"
)

// A reader decodes code[pos:end]. After the first error it is empty and returns
// zeros, so callers check once, at the end.
type reader struct {
	code     []byte // the whole module, so that errors can give an offset
	pos, end int
	err      error
}

func (r *reader) more() bool { return r.pos < r.end }

func (r *reader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
	r.pos = r.end
}

func (r *reader) invalid(format string, args ...any) {
	r.fail(fmt.Errorf("invalid Wasm near byte %d: %s", r.pos, fmt.Sprintf(format, args...)))
}

func (r *reader) unsupported(proposal string) {
	r.fail(fmt.Errorf("uses the %s proposal, which phost does not support; build for plain Wasm 2.0", proposal))
}

func (r *reader) atMost(n, limit uint64, what string) {
	if n > limit {
		r.fail(fmt.Errorf("too large: %d %s, and the limit is %d", n, what, limit))
	}
}

// since returns what has been read from an earlier position.
func (r *reader) since(pos int) []byte { return r.code[pos:r.pos] }

func (r *reader) bytes(n uint32) []byte {
	if uint64(n) > uint64(r.end-r.pos) {
		r.invalid("unexpected end")
		return nil
	}
	r.pos += int(n)
	return r.since(r.pos - int(n))
}

func (r *reader) peek() byte {
	if !r.more() {
		return 0
	}
	return r.code[r.pos]
}

func (r *reader) byte() byte {
	if !r.more() {
		r.invalid("unexpected end")
		return 0
	}
	r.pos++
	return r.code[r.pos-1]
}

func (r *reader) u32() uint32 {
	v, n := binary.Uvarint(r.code[r.pos:min(r.end, r.pos+binary.MaxVarintLen32)])
	if n <= 0 || v > math.MaxUint32 {
		r.invalid("malformed integer")
		return 0
	}
	r.pos += n
	return uint32(v)
}

// signBit is that of a signed integer, in its last byte.
const signBit = 0x40

// skipInteger passes over an integer of any width and sign.
func (r *reader) skipInteger() {
	for more := true; more; {
		more = r.byte() >= 0x80
	}
}

// natural reads an i32.const, or reports that there is none or that it is negative.
func (r *reader) natural() (value uint32, ok bool) {
	if r.byte() != opI32Const {
		return 0, false
	}
	value = r.u32()
	return value, r.err == nil && value <= math.MaxInt32 && r.code[r.pos-1]&signBit == 0
}

// index reads an index into a space of n things. Whatever the meter appends to
// a space lies past n, so this check is what keeps it out of the guest's reach.
func (r *reader) index(n int, what string) uint32 {
	i := r.u32()
	if uint64(i) >= uint64(n) {
		r.invalid("unknown %s %d", what, i)
		return 0
	}
	return i
}

func (r *reader) name() string {
	b := r.bytes(r.u32())
	if !utf8.Valid(b) {
		r.invalid("a name is not UTF-8")
	}
	return string(b)
}

// times yields n times or until an error, so a false count costs nothing.
func (r *reader) times(n uint32) iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		for i := uint32(0); i < n && r.err == nil; i++ {
			if !yield(i) {
				return
			}
		}
	}
}

// within confines read to the next size bytes, all of which it must consume.
func (r *reader) within(size uint32, read func(*reader)) {
	inner := reader{code: r.code, pos: r.pos}
	if r.bytes(size); r.err != nil {
		return
	}
	inner.end = r.pos
	if read(&inner); inner.more() {
		inner.invalid("unexpected bytes")
	}
	if inner.err != nil {
		r.fail(inner.err)
	}
}

func appendU32(b []byte, v uint32) []byte { return binary.AppendUvarint(b, uint64(v)) }

// appendSigned encodes v for a place that takes a signed integer.
func appendSigned(b []byte, v uint32) []byte {
	for ; v >= 0x40; v >>= 7 {
		b = append(b, byte(v)|0x80)
	}
	return append(b, byte(v))
}

func appendName(b []byte, name string) []byte {
	return append(appendU32(b, uint32(len(name))), name...)
}
