package models

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

const (
	maxRows     = 1<<countBits - 1 // what a tally can count
	maxColumns  = 4096             // a node names its column in 16 bits
	maxCategory = 1<<20 - 1        // codes index a table
	maxTarget   = 1e200            // leaves room for sums over rows and trees
)

// Matrix is a table of numbers in row-major order. NaN is a missing value.
type Matrix struct {
	Values  []float64
	Columns int
}

// Rows returns the number of whole rows in m.
func (m Matrix) Rows() int {
	if m.Columns <= 0 {
		return 0
	}
	return len(m.Values) / m.Columns
}

// Dataset is what a learner trains on. Learners neither change nor keep it.
type Dataset struct {
	// X holds the features: up to 16,777,215 rows of up to 4,096 columns.
	// Infinities in a numeric column are its least and greatest values.
	X Matrix
	// Y holds a finite target for each row of X.
	Y []float64
	// Categorical tells, for each column, whether its values are unordered
	// codes: whole numbers from 0 to 1,048,575. Nil means that none is.
	Categorical []bool
}

// Select returns a copy of d with only the given rows, in the given order.
// It panics if d lacks one of them.
func (d Dataset) Select(rows []int) Dataset {
	columns := d.X.Columns
	part := Dataset{
		X:           Matrix{make([]float64, 0, len(rows)*columns), columns},
		Y:           make([]float64, len(rows)),
		Categorical: slices.Clone(d.Categorical),
	}
	for i, r := range rows {
		part.Y[i] = d.Y[r]
		part.X.Values = append(part.X.Values, d.X.Values[r*columns:(r+1)*columns]...)
	}
	return part
}

func (d Dataset) isCategorical(column int) bool {
	return len(d.Categorical) > 0 && d.Categorical[column]
}

func (d Dataset) check() error {
	if err := d.checkShape(); err != nil {
		return err
	}
	for row, y := range d.Y {
		if math.IsNaN(y) || math.Abs(y) > maxTarget {
			return fmt.Errorf("row %d: the target is %v; remove the row or give a finite number within ±%v",
				row, y, maxTarget)
		}
		for column, categorical := range d.Categorical {
			if v := d.X.Values[row*d.X.Columns+column]; categorical && !isCode(v, maxCategory+1) && !math.IsNaN(v) {
				return fmt.Errorf("row %d, column %d: the category is %v; give a whole number from 0 to %d, or NaN if it is missing",
					row, column, v, maxCategory)
			}
		}
	}
	return nil
}

func (d Dataset) checkShape() error {
	rows, columns := d.X.Rows(), d.X.Columns
	switch {
	case len(d.X.Values) == 0:
		return errors.New("no rows to train on")
	case columns < 1 || columns > maxColumns:
		return fmt.Errorf("the table has %d columns; give 1 to %d", columns, maxColumns)
	case len(d.X.Values) != rows*columns:
		return fmt.Errorf("%d values do not make whole rows of %d columns", len(d.X.Values), columns)
	case rows > maxRows:
		return fmt.Errorf("the table has %d rows; train on a sample of at most %d", rows, maxRows)
	case len(d.Y) != rows:
		return fmt.Errorf("%d targets for %d rows; give one for each", len(d.Y), rows)
	case len(d.Categorical) != 0 && len(d.Categorical) != columns:
		return fmt.Errorf("%d categorical flags for %d columns; give one for each, or none", len(d.Categorical), columns)
	}
	return nil
}

// isCode reports whether v is a whole number in [0, limit).
func isCode(v float64, limit int) bool {
	return v >= 0 && v < float64(limit) && v == float64(int(v))
}
