// Package running keeps figures of a series as it goes by.
package running

// A Mean is exact when all its values are equal.
type Mean struct{ N, Value float64 }

// Add counts one more value.
func (m *Mean) Add(x float64) {
	m.N++
	m.Value += (x - m.Value) / m.N
}

// A History holds the latest values, oldest first.
type History []float64

// Add appends a value, and drops all but so many.
func (h *History) Add(x float64, kept int) { *h = append((*h)[max(0, len(*h)+1-kept):], x) }
