package forecast

import (
	"context"
	"math/rand/v2"

	"github.com/phost-project/phost/models"
)

const (
	// aimSamples bounds a fit's cost: a long history gives fewer samples a point.
	aimSamples       = 8000
	samplesPerPoint  = 5
	minWindowSamples = 300
	// One run of points in so many is kept for the network.
	heldEvery = 3
)

var boosting = models.Options{Loss: models.AbsoluteLoss, Trees: 30, Depth: 3, MinLeafRows: 20, LearningRate: 0.2}

// A learner forecasts the changes of one series.
type learner struct {
	describer
	windows     []*models.Ensemble // oldest first
	weights     []float64
	network     *network
	nonNegative bool // as all of the history was
}

// samples are rows of features, in order of time, and the change after each.
type samples struct {
	rows, changes []float64
}

// learn returns nil if the series has too little history.
func learn(ctx context.Context, v view, o Options) (*learner, error) {
	l, known := &learner{nonNegative: true}, 0
	for t := range v.own {
		if v.own.known(t) {
			known++
			l.nonNegative = l.nonNegative && v.own[t] >= 0
		}
	}
	if known < MinHistory {
		return nil, nil
	}
	l.describer = newDescriber(v, o)
	rng := rand.New(rand.NewPCG(o.Seed, 0))
	forTrees, forNetwork := l.sample(v, rng)
	n := len(forTrees.changes)
	if min(n, len(forNetwork.changes)) < MinHistory/6 {
		return nil, nil // the known values lie too far apart
	}

	l.weights = decayWeights(min(o.Windows, max(1, n/minWindowSamples)), o.Decay)
	for q := range l.weights {
		from, to := q*n/len(l.weights), (q+1)*n/len(l.weights)
		trees, err := models.Train(ctx, models.Dataset{
			X: models.Matrix{Values: forTrees.rows[from*l.columns : to*l.columns], Columns: l.columns},
			Y: forTrees.changes[from:to],
		}, boosting)
		if err != nil {
			return nil, err
		}
		l.windows = append(l.windows, trees)
	}
	var err error
	l.network, err = trainNetwork(ctx, l.inputs(forNetwork.rows), forNetwork.changes, l.weights, rng)
	return l, err
}

// sample draws pairs of a point and a number of steps ahead. Some runs of points
// are kept from the trees, since the network would trust what they had seen.
func (l *learner) sample(v view, rng *rand.Rand) (forTrees, forNetwork samples) {
	s := v.own
	draws := min(samplesPerPoint, max(1, (aimSamples+len(s)/2)/len(s)), l.Horizon)
	var steps []int
	// Neighbouring points share their futures, so the runs are as long as can be spared.
	run, held := min(max(len(s)/24, 6), 32), 0
	for t := 1; t < len(s)-1; t++ {
		to := &forTrees
		if t%(run*heldEvery) == 0 {
			held = rng.IntN(heldEvery) // a fixed place could fall in step with a cycle
		}
		if t/run%heldEvery == held {
			to = &forNetwork
		}
		steps = steps[:0]
		reach := min(l.Horizon, len(s)-1-t)
		for i := range draws {
			// One from each stretch of the horizon.
			from, until := i*reach/draws, (i+1)*reach/draws
			if from == until {
				continue
			}
			if step := 1 + from + rng.IntN(until-from); s.known(t) && s.known(t+step) {
				steps = append(steps, step)
				to.changes = append(to.changes, s[t+step]-s[t])
			}
		}
		to.rows = l.describe(to.rows, v, t, steps)
	}
	return forTrees, forNetwork
}

// inputs returns what the network sees of each sample: each window's forecast,
// the guesses, and how near the step is. An unknown guess follows the windows.
func (l *learner) inputs(rows []float64) models.Matrix {
	x := models.Matrix{Values: rows, Columns: l.columns}
	d, n := len(l.windows), x.Rows()
	in := models.Matrix{Values: make([]float64, n*(d+guesses+1)), Columns: d + guesses + 1}
	changes := make([]float64, n)
	for q, trees := range l.windows {
		trees.Predict(changes, x)
		for r, change := range changes {
			in.Values[r*in.Columns+q] = change
		}
	}
	for r := range n {
		from, to := rows[r*l.columns:], in.Values[r*in.Columns:]
		weighted := dot(l.weights, to)
		for g := range guesses {
			to[d+g] = orElse(from[g], weighted)
		}
		to[d+guesses] = 1 / from[stepsAhead]
	}
	return in
}

// addChanges turns copies of the value at origin, the last that is known, into
// the forecast for the steps after the series' end.
func (l *learner) addChanges(forecast []float64, v view, origin int) {
	steps := make([]int, len(forecast))
	for i := range steps {
		steps[i] = len(v.own) - origin + i
	}
	in := l.inputs(l.describe(make([]float64, 0, len(steps)*l.columns), v, origin, steps))
	var p pass
	for i := range forecast {
		forecast[i] += l.network.forward(&p, in.Values[i*in.Columns:][:in.Columns])
		if l.nonNegative && v.own[origin] >= 0 {
			forecast[i] = max(forecast[i], 0)
		}
	}
}
