package host

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/phost-project/phost/host/internal/compare"
)

// Compared is the result of [Compare]. In a simulation, all of it but each Wall depends
// on the configuration alone.
type Compared struct {
	Workload string `json:"workload"`
	// Emulated and Simulated are as in each run's [Setup].
	Emulated  bool `json:"emulated"`
	Simulated bool `json:"simulated"`
	// Seeds are those that were asked for.
	Seeds      []uint64    `json:"seeds"`
	Confidence float64     `json:"confidence"`
	Contenders []Contender `json:"contenders"`
	// Interrupted says that some runs are missing.
	Interrupted bool `json:"interrupted,omitempty"`

	Wall struct {
		Seconds float64 `json:"seconds"`
	} `json:"wall"`

	metrics []compare.Metric
	warmup  time.Duration
}

// A Contender is one row of [Compared].
type Contender struct {
	Name     string            `json:"name"`
	Settings map[string]string `json:"settings,omitempty"`
	Faults   int               `json:"faults"`
	// Figures are by the JSON field of a [Summary] that they come from.
	Figures map[string]*compare.Figure `json:"figures"`
	// Runs are those that finished, by seed.
	Runs []*Summary `json:"runs"`
}

// comparison returns nil if no run has finished.
func (m *match) comparison() *Compared {
	c := &Compared{Workload: m.Workload, Simulated: m.Simulate, Confidence: compare.Confidence, warmup: m.Warmup}
	for i := range m.Seeds {
		c.Seeds = append(c.Seeds, m.Seed+uint64(i))
	}
	var hooks []string
	for i, contender := range m.contenders {
		row := Contender{Name: contender.Name, Settings: contender.Settings, Figures: map[string]*compare.Figure{}}
		row.Runs = slices.DeleteFunc(slices.Clone(m.summaries[i]), func(s *Summary) bool { return s == nil })
		for _, s := range row.Runs {
			row.Faults, c.Emulated = row.Faults+s.Faults, c.Emulated || s.Emulated
		}
		c.Contenders, c.Interrupted = append(c.Contenders, row), c.Interrupted || len(row.Runs) < m.Seeds
		hooks = append(hooks, contender.Hooks...)
	}
	if c.firstRun() == nil {
		return nil
	}
	for _, metric := range metricsFor(hooks) {
		c.add(metric, m.summaries)
	}
	return c
}

// add leaves out a metric that no run knows.
func (c *Compared) add(m metric, summaries [][]*Summary) {
	values := make([][]float64, len(summaries))
	for i, runs := range summaries {
		values[i] = slices.Repeat([]float64{math.NaN()}, len(runs))
		for seed, s := range runs {
			if s != nil {
				values[i][seed] = m.of(s)
			}
		}
	}
	known := false
	for i, f := range compare.Figures(values) {
		if f != nil {
			c.Contenders[i].Figures[m.Key], known = f, true
		}
	}
	if known {
		c.metrics = append(c.metrics, m.Metric)
	}
}

func (c *Compared) firstRun() *Summary {
	for _, contender := range c.Contenders {
		if len(contender.Runs) > 0 {
			return contender.Runs[0]
		}
	}
	return nil
}

// Table returns the comparison in the forms that people read. It is for one that [Compare] made.
func (c *Compared) Table() compare.Table {
	t := compare.Table{Basis: "measured", Metrics: c.metrics, Notes: c.notes()}
	s := c.firstRun()
	source, stream := "Measured", time.Duration(s.Batches)*time.Second
	switch {
	case s.ClusterSummary != nil:
		t.Basis, source, stream = "simulated", "Simulated on "+s.Cluster, time.Duration(s.StreamSeconds)*time.Second+c.warmup
	case c.Simulated:
		t.Basis, source = "simulated", "Simulated from "+s.Profile
	case c.Emulated:
		t.Basis, source = "partly emulated", fmt.Sprintf("The CPU measured, %s emulated from %s", strings.Join(s.EmulatedDevices, ", "), s.Profile)
	}
	if s.GPU != "" && (!c.Emulated || c.showsPower()) {
		source += ", with " + s.GPU
	}
	t.Caption = fmt.Sprintf("%s for %s of stream time. Traffic: %s. %s.", c.Workload, brief(stream), s.Traffic, source)
	for _, row := range c.Contenders {
		t.Rows = append(t.Rows, compare.Row{Name: row.Name, Seeds: len(row.Runs), Faults: row.Faults, Figures: row.Figures})
	}
	if emulated := emulatedPower(s); c.showsPower() && !c.Simulated && emulated != "" {
		t.Basis, t.Notes = "partly emulated", append(t.Notes, "Power and energy are emulated for "+emulated+".")
	}
	return t
}

func (c *Compared) showsPower() bool {
	return slices.ContainsFunc(c.metrics, func(m compare.Metric) bool { return m.Key == "mean_power_w" })
}

func emulatedPower(s *Summary) string {
	var devices []string
	if s.PlacementSummary != nil {
		for _, d := range s.DeviceEnergy {
			if !d.Measured {
				devices = append(devices, d.Device)
			}
		}
	}
	return strings.Join(devices, ", ")
}

func (c *Compared) notes() (notes []string) {
	add := func(format string, args ...any) { notes = append(notes, fmt.Sprintf(format, args...)) }
	span := "the whole run, cold start included"
	if c.warmup > 0 {
		span = "all but the first " + brief(c.warmup)
	}
	if n := len(c.Seeds); n == 1 {
		add("Seed %d alone, so there are no confidence intervals. Figures cover %s.", c.Seeds[0], span)
	} else {
		add("Means over seeds %d to %d, ± a %.0f%% Student-t interval. Figures cover %s.", c.Seeds[0], c.Seeds[n-1], 100*c.Confidence, span)
	}
	if len(c.Contenders) > 1 {
		add("Δ is the difference from %s in the column before it, paired by seed.", c.Contenders[0].Name)
	}
	if slices.ContainsFunc(c.metrics, func(m compare.Metric) bool { return m.Key == "regret" }) {
		add("Regret is the time lost against the best placement of each batch.")
	}
	for _, row := range c.Contenders {
		fallbacks, decisions := 0, 0
		for _, s := range row.Runs {
			fallbacks, decisions = fallbacks+s.Fallbacks, decisions+s.Decisions
		}
		if row.Faults > 0 {
			add("%s %s had %s; the fallback made %d of %d decisions.", compare.FaultMark, row.Name, english.Plural(row.Faults, "fault", ""), fallbacks, decisions)
		}
	}
	if c.Interrupted {
		add("Stopped early: each row has only its runs that finished, and one run gives no interval.")
	}
	return notes
}

// brief writes 30m for 30m0s.
func brief(d time.Duration) string {
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.String())
}
