package rollout

import (
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestPatternsAgreeWithRegularExpressions(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pattern, name := rapid.StringMatching(`[ab/*]{0,6}`).Draw(t, "pattern"), rapid.StringMatching(`[ab/]{0,7}`).Draw(t, "name")
		want := regexp.MustCompile("^" + strings.ReplaceAll(pattern, "*", ".*") + "$").MatchString(name)
		if fits(pattern, name) != want {
			t.Fatalf("want %v", want)
		}
	})
}

func TestTheNearestRuleWins(t *testing.T) {
	rules, err := New(Rule{MaxLatency: "1s"}, []string{"pay*", "payroll", "*s"},
		[]Rule{{Mode: Act, MaxLatency: "2s"}, {MaxLatency: "none"}, {Explore: "20 %"}})
	if err != nil {
		t.Fatal(err)
	}
	changed := rules.With(map[string]Rule{"": {MaxLatency: "3s"}, "payday": {MaxLatency: "4s"}})
	for job, want := range map[string]string{
		"payments": "act 0.05 2 2", "payday": "act 0.05 2 4", "payroll": "observe 0.05 0 0", "clicks": "observe 0.2 1 3", "": "observe 0.05 1 3",
	} {
		limit := func(r *Rules) float64 {
			if s := r.For(job).Limits.LatencySeconds; s != nil {
				return *s
			}
			return 0
		}
		if got := fmt.Sprint(rules.For(job).Mode(), " ", rules.For(job).Explore, limit(rules), limit(changed)); got != want {
			t.Errorf("%q: got %s, want %s", job, got, want)
		}
	}
}

// Whatever is tried, the true cost stays within the share, plus the last try.
func TestExploringCostsNoMoreThanItsShare(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		settings := JobSettings{Acting: true, Explore: rapid.Float64Range(0.01, 0.5).Draw(t, "share")}
		fixed, perRow := rapid.Float64Range(0, 1).Draw(t, "fixed"), rapid.Float64Range(1e-6, 1e-3).Draw(t, "per row")
		var budget Budget
		var base Baseline
		var usual, extra, last float64
		for range 300 {
			rows := float64(rapid.IntRange(0, 10_000).Draw(t, "rows"))
			seconds, more, explores := fixed+perRow*(rows+1), 0.0, budget.Allows(settings)
			if explores {
				more = seconds * rapid.Float64Range(0, 20).Draw(t, "slowdown")
				last = more
			}
			budget.Settle(settings, &base, seconds+more, rows, explores)
			if usual, extra = usual+seconds, extra+more; extra > (settings.Explore*usual+last)*(1+1e-9) {
				t.Fatalf("exploring added %g to %g", extra, usual)
			}
		}
	})
}

func TestTheBudgetIsSpent(t *testing.T) {
	for name, c := range map[string]struct{ first, usual, exploring float64 }{
		"steady":       {1, 1, 2},
		"untimed":      {math.NaN(), math.NaN(), math.NaN()},
		"a slow start": {30, 1, 2},
	} {
		settings, explored := JobSettings{Acting: true, Explore: 0.05}, 0
		var budget Budget
		var base Baseline
		budget.Settle(settings, &base, c.first, 10, false)
		budget.Settle(settings, &base, c.usual, 10, false)
		for range 2000 {
			if budget.Allows(settings) {
				explored++
				budget.Settle(settings, &base, c.exploring, 10, true)
			} else {
				budget.Settle(settings, &base, c.usual, 10, false)
			}
		}
		if explored < 98 || explored > 103 || math.Abs(budget.Spent()-0.05) > 0.002 {
			t.Errorf("%s: %d of 2000 batches explored, at %g", name, explored, budget.Spent())
		}
	}
}

// mixedSizes returns what exploring truly cost, as a share of the usual time, and in how many of
// 5,000 batches. They have 1,000 to 150,000 rows, or one in 40 has 2,000,000.
func mixedSizes(slowdown, noise float64, pace func(batch int) float64) (share float64, explored int) {
	settings, random := JobSettings{Acting: true, Explore: 0.05}, rand.New(rand.NewPCG(1, 1))
	var budget Budget
	var base Baseline
	var usual, extra float64
	for batch := range 5000 {
		rows := 1000 * math.Pow(150, random.Float64())
		if batch%40 == 39 {
			rows = 2e6
		}
		seconds := (0.2 + 1.5e-6*rows) * pace(batch) * math.Exp(noise*random.NormFloat64())
		more, explores := 0.0, batch > 40 && budget.Allows(settings)
		if explores {
			more, explored = slowdown*seconds, explored+1
		}
		budget.Settle(settings, &base, seconds+more, rows, explores)
		usual, extra = usual+seconds, extra+more
	}
	return extra / usual, explored
}

func TestBatchesOfMixedSizesAreChargedAboutWhatExploringCost(t *testing.T) {
	for name, c := range map[string]struct {
		noise, least float64
		pace         func(batch int) float64
	}{
		"steady":     {0, 0.045, func(int) float64 { return 1 }},
		"noisy":      {0.2, 0.03, func(int) float64 { return 1 }},
		"warming up": {0.2, 0.03, func(batch int) float64 { return 1 + 3*math.Exp(-float64(batch)/500) }},
		"in steps":   {0.2, 0.025, func(batch int) float64 { return []float64{1, 1.7, 5}[batch/300%3] }},
	} {
		if share, explored := mixedSizes(0.5, c.noise, c.pace); share < c.least || share > 0.051 {
			t.Errorf("%s: %d batches explored, which added %.4f", name, explored, share)
		}
	}
}

func TestABaselineFromAStateWithNoSizesStillHolds(t *testing.T) {
	base := Baseline{Seconds: 2, Rows: 999, Known: true}
	if small, large := base.at(499), base.at(5000); small != 1 || large != 2 {
		t.Errorf("%v and %v", small, large)
	}
	if base.add(4, 4999, false); base.at(2999) != 3 {
		t.Errorf("%+v", base)
	}
}
