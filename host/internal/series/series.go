// Package series reads a series to forecast from a table, with a value for each step of time.
package series

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/phost-project/phost/internal/table"
	"github.com/phost-project/phost/models/forecast"
)

const (
	maxSteps = 5_000_000
	maxValue = 1e100 // the forecaster takes more to be missing
)

// Options say how [Read] finds a series.
type Options struct {
	// Map takes "value" and "time" to their columns' names, or to their numbers
	// from 1. Where it does not, the header and the first row decide.
	Map map[string]string
	// IgnoreTimes takes the rows as they come, one for each step.
	IgnoreTimes bool
	// Stdin is read when the path is "-".
	Stdin io.Reader
}

// A Series is a series from a user's file.
type Series struct {
	// Column names the column of values.
	Column string
	// Values has at least one value that is known.
	Values []float64
	// Last is when the last step was, and Step how long a step is. They are
	// zero unless the file has dates.
	Last time.Time
	Step time.Duration
	// Notes tell the user how the rows were not simply taken as steps.
	Notes []string
}

// Read reads a series of up to 5,000,000 steps. If the table has times, they
// order the rows and show which steps are missing. Errors name the file and line.
func Read(path string, o Options) (*Series, error) {
	r, err := table.Open(path, table.Options{Map: o.Map, Stdin: o.Stdin})
	if err != nil {
		return nil, err
	}
	defer r.Close()
	if !r.Next() {
		if r.Err() != nil {
			return nil, r.Err()
		}
		return nil, r.Errorf("has no rows to forecast from")
	}
	value, clock, err := findColumns(r)
	if err != nil {
		return nil, err
	}
	t := &Series{Column: r.Name(value)}
	if o.IgnoreTimes {
		clock = nil
	}
	points, err := readPoints(r, value, clock)
	if err != nil {
		return nil, err
	}
	if r.Torn() {
		t.notef("the last line is cut short, and skipped")
	}
	if err := t.arrange(points, clock); err != nil {
		return nil, r.Errorf("%w", err)
	}
	switch missing := len(t.Values) - 1 - lastKnown(t.Values); {
	case missing == len(t.Values):
		return nil, r.Errorf("%s has no value in any row", t.Column)
	case missing >= forecast.MaxHistory:
		return nil, r.Errorf("%s has no value in the last %d steps; remove those rows", t.Column, missing)
	case missing > 0:
		t.notef("the forecast follows the last row, though the last value is %d before it", missing)
	}
	return t, nil
}

func (t *Series) notef(format string, args ...any) {
	t.Notes = append(t.Notes, fmt.Sprintf(format, args...))
}

// findColumns looks at the header and the current row. The clock may be nil.
func findColumns(r *table.Reader) (value int, c *clock, err error) {
	value, absent := r.Column("value")
	if absent != nil && !errors.Is(absent, table.ErrNoColumn) {
		return 0, nil, absent
	}
	if c, err = findClock(r, value); err != nil || absent == nil {
		return value, c, err
	}
	var names []string
	var others []int
	header := r.Header()
	for col := range r.Width() {
		isIndex := col == 0 && len(header) > 1 && header[0] == ""
		isNumber := r.Missing(col) || strings.IndexAny(r.Text(col), "+-.0123456789") == 0
		switch {
		case isIndex || r.Width() > 1 && c.reads(col):
		case isNumber:
			value, names = col, append(names, r.Name(col))
		default:
			others = append(others, col)
		}
	}
	switch {
	case len(names) == 0 && len(others) == 1:
		value = others[0] // reading it will say what is wrong, if anything is
	case len(names) == 0:
		return 0, nil, r.Errorf("no column looks like a series; choose one with --column")
	case len(names) > 1:
		if len(names) > 30 {
			names = append(names[:30], "...")
		}
		return 0, nil, r.Errorf("several columns could be the series (%s); choose one with --column", strings.Join(names, ", "))
	}
	return value, c, nil
}

// A point is a row's value, and its time in the clock's unit.
type point struct{ at, value float64 }

// readPoints reads the current row and all that follow.
func readPoints(r *table.Reader, value int, c *clock) (points []point, err error) {
	for more := true; more; more = r.Next() {
		if len(points) == maxSteps {
			return nil, r.Errorf("the series is over the limit of %d rows; keep the latest", maxSteps)
		}
		p := point{value: math.NaN()}
		if !r.Missing(value) {
			if p.value, err = r.Float(value); err != nil {
				return nil, err
			}
		}
		if math.Abs(p.value) > maxValue {
			return nil, r.Errorf("%s is %s; remove the row or give a number within ±%v", r.Name(value), r.Text(value), maxValue)
		}
		if c != nil {
			if p.at, err = c.read(r); err != nil {
				return nil, fmt.Errorf("%w; or take the rows in order with --ignore-times", err)
			}
		}
		points = append(points, p)
	}
	return slices.Clip(points), r.Err()
}

// lastKnown returns -1 if every value is missing.
func lastKnown(values []float64) int {
	last := len(values) - 1
	for last >= 0 && math.IsNaN(values[last]) {
		last--
	}
	return last
}
