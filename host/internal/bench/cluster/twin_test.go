package cluster

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// twin follows every tuple through the same job, event by event: Poisson arrivals,
// exponential service, a task drawn by its share, and first come, first served. Nothing is
// served from the second stop until restart. It returns the mean latency.
func twin(s *simulation, seed uint64, traffic func(int64) int, seconds int64, stop, restart float64) float64 {
	type tuple struct {
		born, at float64
		stage    int
	}
	random := rand.New(rand.NewPCG(seed, 2))
	var latency, tuples float64
	free := make([]float64, len(s.tasks))
	var inside []tuple // on their way to a stage, in the order that they reach it
	serve := func(u tuple) {
		task, draw := 0, random.Float64()
		for ; task < len(s.tasks)-1; task++ {
			if t := s.tasks[task]; t.stage == u.stage {
				if draw -= t.share; draw < 0 {
					break
				}
			}
		}
		begin := max(u.at, free[task])
		if stop <= begin && begin < restart {
			begin = restart
		}
		free[task] = begin + random.ExpFloat64()*s.stages[u.stage].cost
		draw = random.Float64()
		for _, index := range s.stages[u.stage].links {
			if draw -= s.links[index].ratio; draw < 0 {
				place, _ := slices.BinarySearchFunc(inside, free[task], func(v tuple, at float64) int { return cmp.Compare(v.at, at) })
				inside = slices.Insert(inside, place, tuple{u.born, free[task], s.links[index].to})
				return
			}
		}
		latency += free[task] - u.born
		tuples++
	}
	until := func(now float64) {
		for len(inside) > 0 && inside[0].at <= now {
			u := inside[0]
			inside = inside[1:]
			serve(u)
		}
	}
	for second := range seconds {
		rate := float64(traffic(second))
		for now := float64(second) + random.ExpFloat64()/rate; now < float64(second+1); now += random.ExpFloat64() / rate {
			until(now)
			serve(tuple{born: now, at: now})
		}
	}
	until(math.Inf(1))
	return latency / tuples
}

func TestTheFlowAgreesWithAnEventByEventTwin(t *testing.T) {
	const skewed = `stage = [
		{name = "a", cost = "2ms", parallelism = 2, outputs = {b = 1}},
		{name = "b", cost = "10ms", parallelism = 4, keys = 100, skew = 1, outputs = {c = 1}},
		{name = "c", cost = "2ms"}]`
	const seconds = 400
	burst := func(base, high int) func(int64) int {
		return func(second int64) int {
			if second/40 == 5 {
				return high
			}
			return base
		}
	}
	const pair = `stage = [{name = "a", cost = "%dus", outputs = {b = 1}}, {name = "b", cost = "%dus"}]`
	// Behind a backlog, a task's own queue builds as if it were loaded exactly to capacity.
	// That costs time, which shows at low rates.
	for name, c := range map[string]struct {
		topology  string
		traffic   func(int64) int
		pause     int64
		runs      uint64
		tolerance float64
	}{
		"steady, with skew":      {skewed, constant(150), 0, 5, 0.03},
		"steady, in a loop":      {loop, constant(450), 0, 5, 0.03},
		"a burst":                {fmt.Sprintf(pair, 100, 400), burst(1500, 4000), 0, 3, 0.03},
		"a pause":                {fmt.Sprintf(pair, 400, 100), constant(1500), 20, 3, 0.03},
		"a burst, at a low rate": {fmt.Sprintf(pair, 1000, 4000), burst(150, 400), 0, 10, 0.08},
	} {
		s := start(t, c.topology, fmt.Sprintf("restart = '%ds'%s", c.pause, ideal), c.traffic)
		want := 0.0
		for seed := range c.runs {
			want += twin(s, seed, c.traffic, seconds, 200, float64(200+c.pause)) / float64(c.runs)
		}
		rate, before := s.run(200)
		if c.pause > 0 {
			s.rescale(s.parallelism())
		}
		later, after := s.run(seconds - 200)
		got := (200*rate*before + (seconds-200)*later*after) / (200*rate + (seconds-200)*later)
		t.Logf("%s: %.4g s, and the twin's %.4g s", name, got, want)
		near(t, name+": the mean latency", got, want, c.tolerance)
	}
}
