package foreign

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

const (
	maxLabels = 1 << 20
	// A label takes many times more bytes in memory than it need take in JSON.
	maxNamesMiB = 16
)

// eachElement decodes an array an element at a time, so that a long one of small
// elements is refused before it fills memory. Null is an empty array.
func eachElement[T any](text []byte, most int, what string, use func(T) error) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	if first, err := decoder.Token(); err != nil || first == nil {
		return err
	} else if first != json.Delim('[') {
		return fmt.Errorf("the %s are not a list", what)
	}
	for n := 0; decoder.More(); n++ {
		if n == most {
			return limitError{most, what}
		}
		var element T
		if err := decoder.Decode(&element); err != nil {
			return err
		}
		if err := use(element); err != nil {
			return err
		}
	}
	return nil
}

// An upTo is an array with at most an element for each column: its name, say, or its labels.
type upTo[T any] []T

func (u *upTo[T]) UnmarshalJSON(text []byte) error {
	if *u = nil; len(text) > maxNamesMiB<<20 {
		return limitError{maxNamesMiB, "MiB of names and labels"}
	}
	return eachElement(text, maxColumns, "columns", func(element T) error {
		*u = append(*u, element)
		return nil
	})
}

// A single is a float32, in quotes or not.
type single float32

func (s *single) UnmarshalJSON(text []byte) error {
	x, err := strconv.ParseFloat(strings.Trim(string(text), `"`), 32)
	if err != nil && !errors.Is(err, strconv.ErrRange) {
		return fmt.Errorf("%.30s is not a number", text)
	}
	*s = single(x)
	return nil
}

// A flag is 0 or 1, or in older files false or true.
type flag bool

func (f *flag) UnmarshalJSON(text []byte) error {
	b, err := strconv.ParseBool(string(text))
	if err != nil {
		return fmt.Errorf("%.30s is neither 0 nor 1", text)
	}
	*f = flag(b)
	return nil
}

// quoteNonFinite puts quotes round the bare NaN and Infinity that XGBoost and Python write.
func quoteNonFinite(text []byte) []byte {
	var out []byte
	copied, quoted := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case !quoted && (c == 'N' || c == 'I' || c == '-'):
			for _, word := range [...]string{"NaN", "Infinity", "-Infinity"} {
				if bytes.HasPrefix(text[i:], []byte(word)) {
					out = append(append(out, text[copied:i]...), `"`+word+`"`...)
					copied = i + len(word)
					i = copied - 1
					break
				}
			}
		}
	}
	if out == nil {
		return text
	}
	return append(out, text[copied:]...)
}
