package sdk

// A stock cuts short slices from one allocation, which in Wasm costs far less than one for
// each. It gives nothing out twice, so a slice may be kept.
type stock[T any] struct{ rest []T }

// stockLength bounds what a slice that is kept holds on to.
const stockLength = 512

// take returns n zeros. From a nil stock they have an allocation to themselves.
func (s *stock[T]) take(n int) []T {
	if s == nil || n > stockLength/2 {
		return make([]T, n)
	}
	if n > len(s.rest) {
		s.rest = make([]T, stockLength)
	}
	taken := s.rest[:n:n]
	s.rest = s.rest[n:]
	return taken
}
