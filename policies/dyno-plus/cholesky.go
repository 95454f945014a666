package dynoplus

import "math"

// A triangle is the lower half of a square matrix, row by row.
type triangle []float64

func triangleSize(rows int) int { return rows * (rows + 1) / 2 }

func (t triangle) row(i int) []float64 { return t[triangleSize(i):][:i+1] }

// A slope is one entry of a gradient. A list of them is in the order of their terms.
type slope struct {
	term int
	by   float64
}

// addOuter adds a gradient's product with itself, times a weight.
func (t triangle) addOuter(gradient []slope, weight float64) {
	for i, a := range gradient {
		row, scaled := t.row(a.term), weight*a.by
		for _, b := range gradient[:i+1] {
			row[b.term] += float64(scaled * b.by)
		}
	}
}

// factor replaces a positive definite matrix of n rows by its Cholesky factor L.
func (t triangle) factor(n int) {
	const leastPivot = 1e-9 // against rounding
	for i := range n {
		row := t.row(i)
		t.solve(row[:i])
		row[i] = math.Sqrt(max(row[i]-dot(row[:i], row), leastPivot))
	}
}

// solve replaces x by L⁻¹x.
func (t triangle) solve(x []float64) {
	first := 0
	for first < len(x) && x[first] == 0 {
		first++
	}
	for i := first; i < len(x); i++ {
		row := t.row(i)
		x[i] = (x[i] - dot(x[first:i], row[first:])) / row[i]
	}
}

// solveTransposed replaces x by L⁻ᵀx.
func (t triangle) solveTransposed(x []float64) {
	for i := len(x) - 1; i >= 0; i-- {
		row := t.row(i)
		x[i] /= row[i]
		solved, rest := x[i], x[:i]
		for j, l := range row[:i] {
			rest[j] -= float64(l * solved)
		}
	}
}

// dot takes four products a turn, since turns are dear in Wasm. b may be the longer.
func dot(a, b []float64) (sum float64) {
	for ; len(a) >= 4 && len(b) >= 4; a, b = a[4:], b[4:] {
		sum += (float64(a[0]*b[0]) + float64(a[1]*b[1])) + (float64(a[2]*b[2]) + float64(a[3]*b[3]))
	}
	for i, x := range a {
		sum += float64(x * b[i])
	}
	return sum
}
