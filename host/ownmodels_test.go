package host_test

import (
	"fmt"
	"log/slog"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/phost-project/phost/abi/engine"
	"github.com/phost-project/phost/host"
	"github.com/phost-project/phost/sdk"
)

// A pupil uses its model as the test's lesson says, and gives what that returns as its reason.
type pupil struct{}

var (
	declared []sdk.Model
	lesson   func(*sdk.Call) (any, error)
)

func (*pupil) Models() []sdk.Model { return declared }

func (*pupil) Scale(r *sdk.ScaleRequest) (sdk.Scaling, error) {
	said, err := lesson(&r.Call)
	s := r.Unchanged()
	s.Reason = fmt.Sprintf("%.3g", said)
	return s, err
}

var double = sdk.Model{Name: "double", Features: []string{"x"}, Kind: "extra-trees", Depth: 30, Samples: 20}

// enrolPupil returns a function that has it decide once more, a minute later.
func enrolPupil(t *testing.T, c host.Config, models ...sdk.Model) (decide func() string) {
	declared = models
	c.Policies, c.Shipped = []string{"mirror", "pupil"}, append([]sdk.Definition{sdk.Define[pupil]("pupil")}, shipped...)
	c.Log = slog.New(slog.DiscardHandler)
	h, err := host.New(c)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(h.Close)
	job, batch := attach(t, h).job, uint64(0)
	return func() string {
		batch++
		r, err := h.Decide(t.Context(), &engine.DecideRequest{Job: job, Batch: batch, TimeSeconds: new(60 * float64(batch)), Hook: &engine.DecideRequest_Scale{
			Scale: &engine.ScaleQuery{Load: &engine.Load{Operators: []*engine.Stage{{Name: "a", Parallelism: 1}}}},
		}})
		if err != nil {
			t.Fatal(err)
		}
		return r.Reason
	}
}

var repeatable = host.Config{Simulate: true, Deadline: time.Minute}

func TestAPolicysModelLearnsItsLatestSamplesAndOutlastsARestart(t *testing.T) {
	decide, factor := enrolPupil(t, repeatable, double), 2.0
	teach := func(c *sdk.Call) (any, error) {
		for x := range 10 {
			c.Teach("double", factor*float64(x), float64(x))
		}
		c.Teach("double", math.NaN(), 3)
		first, err := c.Predict("double", []float64{3}, []float64{4})
		if err != nil {
			return nil, err
		}
		return c.Predict("double", first[:1], first[1:])
	}
	for i, want := range []string{"[NaN NaN]", "[12 16]", "panicked", "[12 16]", "[9 9]", "[3 4]"} {
		switch lesson = teach; i {
		case 2:
			lesson = func(*sdk.Call) (any, error) { panic("on purpose") }
		case 3:
			factor = 1
		}
		// At 4 the window holds both factors, so 3 and 4 give 4.5 and 6, and 6 gives 9.
		if got := decide(); i == 4 && !strings.HasSuffix(got, " 9]") || i != 4 && !strings.Contains(got, want) {
			t.Errorf("decision %d: got %s, want %s", i, got, want)
		}
	}
}

func TestAPolicyIsHeldToItsModelsLimits(t *testing.T) {
	repeat := func(n int, f func(*sdk.Call) error) func(*sdk.Call) (any, error) {
		return func(c *sdk.Call) (_ any, err error) {
			for i := 0; i < n && err == nil; i++ {
				err = f(c)
			}
			return 0.0, err
		}
	}
	ask := func(model string, values int) func(*sdk.Call) error {
		return func(c *sdk.Call) error {
			rows := make([][]float64, values)
			for i := range rows {
				rows[i] = []float64{1}
			}
			_, err := c.Predict(model, rows...)
			return err
		}
	}
	teach := func(y float64, x ...float64) func(*sdk.Call) error {
		return func(c *sdk.Call) error { c.Teach("double", y, x...); return nil }
	}
	for want, l := range map[string]func(*sdk.Call) (any, error){
		`model "treble", which it does not declare`: repeat(1, ask("treble", 1)),
		"over 5000 predictions":                     repeat(2, ask("double", 2501)),
		"over 8 times":                              repeat(9, ask("double", 1)),
		"over 1000 samples":                         repeat(1001, teach(1, 1)),
		"2 values for 1 samples":                    repeat(1, teach(1, 1, 2)),
		"a target beyond":                           repeat(1, teach(math.Inf(1), 1)),
		"0":                                         repeat(8, ask("double", 625)),
	} {
		lesson = l
		if got := enrolPupil(t, repeatable, double)(); !strings.Contains(got, want) || want == "0" && got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	for want, m := range map[string]sdk.Model{
		"0 features":                {Name: "m"},
		"the limits are 200":        {Name: "m", Features: []string{"x"}, Trees: -1},
		"room for 4000000 leaves":   {Name: "m", Features: []string{"x"}, Trees: 200, Depth: 30, Samples: 20_000},
		`the kind "forest"`:         {Name: "m", Features: []string{"x"}, Kind: "forest"},
		`a feature named "x"; each`: {Name: "m", Features: []string{"x", "x"}},
	} {
		if got := enrolPupil(t, repeatable, m)(); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAllRoundsShareOneDeadline(t *testing.T) {
	lesson = func(c *sdk.Call) (_ any, err error) {
		time.Sleep(30 * time.Millisecond)
		for i := 0; i < 7 && err == nil; i++ {
			_, err = c.Predict("double", []float64{1})
		}
		return 0.0, err
	}
	if got := enrolPupil(t, host.Config{Deadline: 100 * time.Millisecond}, double)(); !strings.Contains(got, "ran past its 100") {
		t.Error(got)
	}
}
