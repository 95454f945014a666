package twin_test

import (
	"fmt"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/phost-project/phost/host/internal/bench"
	"github.com/phost-project/phost/host/internal/bench/twin"
	"github.com/phost-project/phost/policies"
)

var quiet = slog.New(slog.DiscardHandler)

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance*math.Abs(want)) {
		t.Errorf("%s is %.6g, want %.6g to within %g%%", what, got, want, 100*tolerance)
	}
}

func write(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func run(t *testing.T, c bench.RunConfig, policy string, seed uint64) *bench.Summary {
	t.Helper()
	c.Shipped, c.Policies, c.Seed, c.Log = policies.Shipped(), []string{policy}, seed, quiet
	s, err := bench.Run(t.Context(), c)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// roundTrip records a job under one policy, and compares several on it and on its twin. The twin has other seeds.
func roundTrip(t *testing.T, job bench.RunConfig) *topology {
	dir, recorded := t.TempDir(), job
	recorded.Record = filepath.Join(dir, "run.db")
	first := run(t, recorded, "ds2", 1)
	c := twin.Config{Records: []string{recorded.Record}, Topology: filepath.Join(dir, "job.toml"), Trace: filepath.Join(dir, "rate.csv"), Log: quiet}
	saved, err := twin.Save(t.Context(), c)
	if err != nil {
		t.Fatal(err)
	}
	near(t, "the recorded slot-hours", saved.SlotHours, first.SlotHours, 0.02)

	const seeds = 3
	names := []string{"ds2", "extratree", "fixed"}
	onJob, onTwin := make([]float64, len(names)), make([]float64, len(names))
	for i, policy := range names {
		for seed := range uint64(seeds) {
			s := run(t, bench.RunConfig{Workload: c.Topology, Rate: c.Trace}, policy, 10+seed)
			near(t, "the tuples", float64(s.Tuples), float64(first.Tuples), 0.02)
			onJob[i], onTwin[i] = onJob[i]+run(t, job, policy, 1+seed).SlotHours/seeds, onTwin[i]+s.SlotHours/seeds
		}
		t.Logf("%s: %.2f slot-hours, and %.2f on the twin", policy, onJob[i], onTwin[i])
		near(t, fmt.Sprint("the twin's slot-hours under ", policy), onTwin[i], onJob[i], 0.1)
	}
	for i := range names {
		for j := range names {
			if onJob[i] > 1.1*onJob[j] && onTwin[i] <= onTwin[j] {
				t.Errorf("%s clearly costs more than %s on the job, and not on its twin", names[i], names[j])
			}
		}
	}
	return readTopology(t, c.Topology)
}

func TestTwinsCostWhatTheBuiltInJobsDo(t *testing.T) {
	workloads := []string{"nexmark/q5", "wordcount", "iteration", "nexmark/q3", "nexmark/q7", "nexmark/q8", "nexmark/q11"}
	if testing.Short() {
		workloads = workloads[:1]
	}
	for _, workload := range workloads {
		t.Run(workload, func(t *testing.T) { roundTrip(t, bench.RunConfig{Workload: workload, Duration: time.Hour}) })
	}
}

func TestATwinOfTenMinutesOfASlowJobKeepsItsSettingsAndCosts(t *testing.T) {
	if testing.Short() {
		t.Skip("it records and reads thousands of decisions")
	}
	job := bench.RunConfig{
		Workload: write(t, "slow.toml", `
			metrics = "kafka"
			max_latency = "10s"
			cluster = {poll = "2s", restart = "3s", restart_spread = 0, rescale_delay = "4s", cold_cost = 0.0, scaling = 1.0}
			stage = [
				{name = "read", cost = "200us", partitions = 6, outputs = {wait = 1}},
				{name = "wait", cost = "20ms", key_groups = 128, parallelism = 2, max_parallelism = 12}]`),
		Rate:     write(t, "rate.csv", "time,rate\n0,60\n100,150\n200,280\n300,280\n400,130\n500,60\n"),
		CoolDown: 30 * time.Second,
	}
	job.ForecastStep = 3 * time.Second
	got := roundTrip(t, job)
	if c, read, wait := got.Cluster, got.Stage[0], got.Stage[1]; got.Metrics != "kafka" || got.MaxLatency != 10*time.Second ||
		got.CoolDown != job.CoolDown || got.ForecastStep != job.ForecastStep || c.Poll != 2*time.Second || c.Restart != 3*time.Second ||
		c.RescaleDelay < 3*time.Second || c.RescaleDelay > 4*time.Second || c.ColdCost > 0.1 ||
		read.Partitions != 6 || wait.KeyGroups != 128 || wait.Parallelism != 2 || wait.Most != 12 || wait.SlotGroup != read.SlotGroup {
		t.Errorf("the twin is %+v", got)
	}
	near(t, "the cost of a wait", got.Stage[1].Cost.Seconds(), 0.02, 0.05)
}
