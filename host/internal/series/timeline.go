package series

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/phost-project/phost/internal/table"
)

const timeWords = `(ts|time|time[ _-]?stamp|date|date[ _-]?time|epoch)([ _-]*[(\[]?([mun]?s|secs?|seconds|min|utc)[)\]]?)?$`

var (
	// Any number is a time under the first kind of name. Under the second, which
	// fits cpu_time as well as start_time, it must be a Unix time.
	isTimeName    = regexp.MustCompile(`^t$|(?i)^(step$|elapsed|` + timeWords + `)`)
	endsInTime    = regexp.MustCompile(`(?i)(_at$|` + timeWords + `)`)
	looksLikeDate = regexp.MustCompile(`^\d{1,4}[/-]\d\d?[/-]\d{1,4}\b`)
)

// A clock reads the time of each row, from one or two columns. The others are -1.
type clock struct {
	date, timeOfDay int // these give seconds
	number          int // in whatever unit

	start    time.Time // the first date
	previous float64
	started  bool
}

func (c *clock) reads(col int) bool {
	return c != nil && (col == c.date || col == c.timeOfDay || col == c.number)
}

// findClock looks at the header and the current row, and returns nil if no
// column beside the value's holds times.
func findClock(r *table.Reader, value int) (*clock, error) {
	named, err := r.Column("time")
	if err != nil && !errors.Is(err, table.ErrNoColumn) {
		return nil, err
	}
	c, unread := &clock{date: -1, timeOfDay: -1, number: -1}, -1
	if named >= 0 && named != value {
		c.consider(r, named, true)
		unread = named
	}
	for col := range r.Width() {
		if col == value || r.Width() == 1 || named >= 0 && (c.date >= 0 || c.number >= 0) {
			continue
		}
		isNamed := isTimeName.MatchString(r.Name(col))
		c.consider(r, col, isNamed)
		if isNamed && unread < 0 {
			unread = col
		}
	}
	switch {
	case c.date >= 0 || c.timeOfDay >= 0:
		c.number = -1
	case c.number < 0 && unread >= 0:
		c.date = unread // reading it will say what is wrong
	case c.number < 0:
		return nil, nil
	}
	return c, nil
}

// consider gives a column the first part that it suits, if that is still free.
func (c *clock) consider(r *table.Reader, col int, named bool) {
	_, notNumber := r.Float(col)
	_, notDate := r.Time(col)
	_, isTimeOfDay := timeOfDay(r.Text(col))
	mayBeUnix := named || endsInTime.MatchString(r.Name(col)) || col == 0 && r.Header() == nil
	var part *int
	switch {
	case notDate == nil && (notNumber != nil || mayBeUnix), looksLikeDate.MatchString(r.Text(col)):
		part = &c.date
	case isTimeOfDay:
		part = &c.timeOfDay
	case notNumber == nil && named:
		part = &c.number
	}
	if part != nil && *part < 0 {
		*part = col
	}
}

func timeOfDay(text string) (seconds float64, ok bool) {
	text = strings.ToUpper(strings.Join(strings.Fields(text), ""))
	for _, layout := range []string{"15:04:05", "15:04", "3:04:05PM", "3:04PM"} {
		if t, err := time.Parse(layout, text); err == nil {
			return t.Sub(time.Date(0, 1, 1, 0, 0, 0, 0, time.UTC)).Seconds(), true
		}
	}
	return 0, false
}

func (c *clock) read(r *table.Reader) (at float64, err error) {
	if c.number >= 0 {
		return r.Float(c.number)
	}
	if c.date >= 0 {
		date, err := r.Time(c.date)
		if err != nil {
			return 0, err
		}
		if !c.started {
			c.start = date
			if !date.Equal(date.Truncate(24 * time.Hour)) {
				c.timeOfDay = -1 // the date has its own, so that column is something else
			}
		}
		at = date.Sub(c.start).Seconds()
	}
	if c.timeOfDay >= 0 {
		seconds, ok := timeOfDay(r.Text(c.timeOfDay))
		if !ok {
			return 0, r.Errorf("%s is not a time such as 14:05:00; mend or remove the row", r.Name(c.timeOfDay))
		}
		at += seconds
		if c.date < 0 && c.started { // on whichever day is nearest to the row before
			at = c.previous + math.Remainder(at-c.previous, 24*60*60)
		}
	}
	c.previous, c.started = at, true
	return at, nil
}

// arrange sets the values, a step apart and oldest first. A step is the median
// time between rows, and a row more than 1.5 steps after another follows a gap.
func (t *Series) arrange(points []point, c *clock) error {
	if c == nil {
		for _, p := range points {
			t.Values = append(t.Values, p.value)
		}
		return nil
	}
	byTime := func(a, b point) int { return cmp.Compare(a.at, b.at) }
	if !slices.IsSortedFunc(points, byTime) {
		t.notef("the rows were not oldest first, and are sorted by time")
		slices.SortStableFunc(points, byTime)
	}
	points, err := t.mergeRepeats(points)
	if err != nil {
		return err
	}
	intervals := make([]float64, len(points)-1)
	for i := range intervals {
		intervals[i] = points[i+1].at - points[i].at
	}
	step, early := 0.0, 0
	if len(intervals) > 0 {
		step = slices.Sorted(slices.Values(intervals))[(len(intervals)-1)/2]
	}
	t.Values = []float64{points[0].value}
	for i, interval := range intervals {
		steps := math.Round(interval / step)
		if steps == 0 {
			early++
		}
		if !(float64(len(t.Values))+steps <= maxSteps) {
			return fmt.Errorf("with its gaps, the series is over the limit of %d steps; keep the latest rows, or use --ignore-times", maxSteps)
		}
		for range int(steps) - 1 {
			t.Values = append(t.Values, math.NaN())
		}
		t.Values = append(t.Values, points[i+1].value)
	}
	if early > 0 {
		t.notef("rows that come under half a step after another count as a step all the same; there are %d", early)
	}
	if c.date >= 0 {
		duration := func(seconds float64) time.Duration { return time.Duration(seconds * 1e9).Round(time.Microsecond) }
		t.Last, t.Step = c.start.Add(duration(points[len(points)-1].at)), duration(step)
	}
	return nil
}

// mergeRepeats keeps the last known value at each time. A few that differ come
// from clocks being put back; many mean that the file holds several series.
func (t *Series) mergeRepeats(sorted []point) ([]point, error) {
	merged, differing := sorted[:1], 0
	for _, p := range sorted[1:] {
		switch last := &merged[len(merged)-1]; {
		case p.at != last.at:
			merged = append(merged, p)
		case math.IsNaN(last.value):
			last.value = p.value
		case !math.IsNaN(p.value) && p.value != last.value:
			last.value = p.value
			differing++
		}
	}
	if differing > len(sorted)/10 {
		return nil, fmt.Errorf("%d of %d rows repeat a time with another value; keep one series' rows, or take them in order with --ignore-times",
			differing, len(sorted))
	}
	if repeats := len(sorted) - len(merged); repeats > 0 {
		t.notef("of rows that share a time, the last is used; that leaves out %d", repeats)
	}
	return merged, nil
}
