package main

import "testing"

func TestALeadOverEveryBaselineIsNeeded(t *testing.T) {
	with := func(name string, latenciesMs ...float64) contender {
		c := contender{Name: name}
		for _, ms := range latenciesMs {
			c.Runs = append(c.Runs, summary{LatencyMs: ms})
		}
		return c
	}
	for _, c := range []struct {
		best  float64
		ours  string
		holds bool
	}{
		{3, "2 ms against 3 for `best`", true},
		{2.01, "2 ms against 2.01 for `best`", false},
		{1, "2 ms against 1 for `best`", false},
	} {
		got := faster("here", "lower", with("ours", 1, 3), []contender{with("slow", 9), with("best", c.best)})
		if got.ours != c.ours || got.holds != c.holds {
			t.Errorf("got %+v, want %+v", got, c)
		}
	}
}
