package main

import (
	"cmp"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	_ "modernc.org/sqlite" // records are SQLite files
)

const (
	measured  = "measured"
	simulated = "simulated"
)

// lead is how much lower a figure must be to count as lower, and not as a tie.
const lead = 0.01

func dyno(l lab) (findings []finding, err error) {
	var micros, r2 []float64
	for _, c := range []struct{ query, rate string }{
		{"q1", "normal:100"}, {"q2", "10"}, {"q2", "normal:100"}, {"q2", "normal:1000"}, {"q3", "normal:1000"},
	} {
		ours, baselines, err := l.compare("dyno", "--workload", "linear-road/"+c.query, "--rate", c.rate)
		if err != nil {
			return nil, err
		}
		findings = append(findings, faster(fmt.Sprintf("%s at `%s`", c.query, c.rate), "lower", ours, baselines))
		micros = append(micros, ours.mean(func(s summary) float64 { return s.Wall.DecideMicros }))
		r2 = append(r2, ours.mean(func(s summary) float64 { return s.Model.R2 }))
	}
	return append(findings,
		finding{"a plan takes under 1 ms", "0.27 to 0.50 ms", span("%.2f", micros, 1e-3) + " ms", measured, slices.Max(micros) < 1000},
		finding{"the model's R² is over 0.85", "over 0.85", span("%.2f", r2, 1), simulated, slices.Min(r2) > 0.85},
	), nil
}

// faster judges the claim that a policy has lower latency than every baseline.
func faster(where, theirs string, ours contender, baselines []contender) finding {
	best := slices.MinFunc(baselines, func(a, b contender) int { return cmp.Compare(a.latencyMs(), b.latencyMs()) })
	return finding{
		claim: "lower latency than every baseline: " + where, theirs: theirs, basis: simulated,
		ours:  fmt.Sprintf("%.3g ms against %.3g for `%s`", ours.latencyMs(), best.latencyMs(), best.Name),
		holds: ours.latencyMs() < (1-lead)*best.latencyMs(),
	}
}

func span(format string, values []float64, scale float64) string {
	return fmt.Sprintf(format+" to "+format, scale*slices.Min(values), scale*slices.Max(values))
}

func equilibria(l lab) ([]finding, error) {
	// Efficiency is latency times power, as a share of all-GPU's.
	dynamic := func(s summary) float64 { return s.Efficiency.Dynamic }
	var overGPU, overDyno, total []float64
	queries := []string{"q1", "q2", "q3"}
	for _, query := range queries {
		ours, baselines, err := l.compare("equilibria", "--workload", "linear-road/"+query)
		if err != nil {
			return nil, err
		}
		overGPU = append(overGPU, ours.mean(dynamic))
		overDyno = append(overDyno, ours.mean(dynamic)/baselines[0].mean(dynamic))
		total = append(total, ours.mean(func(s summary) float64 { return s.Efficiency.Total }))
	}
	saving := func(baseline string, claimed float64, shares []float64) finding {
		var each []string
		for i, share := range shares {
			each = append(each, fmt.Sprintf("%.0f%% on %s", 100*(1-share), queries[i]))
		}
		return finding{
			"less latency × dynamic power than " + baseline, fmt.Sprintf("up to %g%%", claimed),
			strings.Join(each, ", "), simulated, 100*(1-slices.Min(shares)) >= claimed,
		}
	}
	return []finding{
		saving("all-GPU", 58, overGPU), saving("DYNO", 76, overDyno),
		{"latency × total power, over all-GPU's", "0.78 to 1.17", span("%.2f", total, 1), simulated, slices.Max(total) <= 1.17},
	}, nil
}

func extraTree(l lab) ([]finding, error) {
	record, err := l.record("extratree", "--config", l.config("extratree"))
	if err != nil {
		return nil, err
	}
	var eval struct {
		Learners [1]struct {
			Accuracy float64
			Wall     struct {
				Seconds float64 `json:"seconds_per_10000_predictions"`
			}
		}
	}
	if err := l.phost(&eval, "model", "eval", record, "--kind", "extra-trees", "--time-ordered"); err != nil {
		return nil, err
	}
	trees := eval.Learners[0]
	return []finding{
		{"accuracy of predicted throughput", "90.5%", fmt.Sprintf("%.1f%%", trees.Accuracy), simulated, trees.Accuracy >= 90.5},
		{"time for 10,000 predictions", "0.835 s", fmt.Sprintf("%.3f s", trees.Wall.Seconds), measured, trees.Wall.Seconds <= 0.835},
	}, nil
}

func pcStream(l lab) ([]finding, error) {
	ours, baselines, err := l.compare("pcstream")
	if err != nil {
		return nil, err
	}
	wholeRun, wholeBaselines, err := l.compare("pcstream", "--warmup", "0s")
	if err != nil {
		return nil, err
	}
	mape, err := forecastError(l)
	if err != nil {
		return nil, err
	}
	throughput := func(s summary) float64 { return s.Throughput }
	ahead, others := true, []string{}
	for _, b := range baselines {
		ahead = ahead && (1-lead)*ours.mean(throughput) > b.mean(throughput)
		others = append(others, fmt.Sprintf("%.0f", b.mean(throughput)))
	}
	active, nodes := ours.mean(func(s summary) float64 { return s.ActiveNodes }), float64(len(ours.Runs[0].Nodes))
	const latencies = "9.2 ms against 18.3 for Tc-Storm"
	return []finding{
		faster("unguarded, once settled", latencies, ours, baselines),
		faster("unguarded, with every pause", latencies, wholeRun, wholeBaselines),
		{
			"higher throughput than even and Tc-Storm", "741 tuples/s against 538 and 643",
			fmt.Sprintf("%.0f against %s", ours.mean(throughput), strings.Join(others, " and ")), simulated, ahead,
		},
		{"some nodes are left idle", "8 of 10 active", fmt.Sprintf("%.1f of %.0f", active, nodes), simulated, active <= 0.8*nodes},
		{"error of a node's forecast load (MAPE)", "3.81%", fmt.Sprintf("%.2f%%", mape), simulated, mape <= 3.81},
	}, nil
}

// forecastError sets each busy node's forecast for the next minute against its mean load in
// that minute. It leaves out the first hour, in which the forecaster gathers its history.
func forecastError(l lab) (percent float64, err error) {
	record, err := l.record("pcstream", "--policy", "pcstream", "--set", "pcstream.horizon=0s", "--workload", "topn")
	if err != nil {
		return 0, err
	}
	db, err := sql.Open("sqlite", record)
	if err != nil {
		return 0, err
	}
	defer db.Close()
	err = db.QueryRow(`
		WITH load AS MATERIALIZED (
			SELECT time_s, value ->> 'name' AS node, value ->> 'used_cpu' AS cpu, value ->> '$.forecast_cpu[0]' AS forecast
			FROM decisions, json_each(inputs, '$.nodes') WHERE time_s >= 3600 AND value ->> 'tasks' > 0
		), minutes AS (
			SELECT time_s, forecast, avg(cpu) OVER next AS actual FROM load
			WINDOW next AS (PARTITION BY node ORDER BY time_s RANGE BETWEEN 1 FOLLOWING AND 60 FOLLOWING)
		)
		SELECT 100 * avg(abs(forecast - actual) / actual) FROM minutes WHERE time_s % 60 = 0 AND actual > 0`).Scan(&percent)
	return percent, err
}
