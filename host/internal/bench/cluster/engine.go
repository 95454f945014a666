package cluster

import (
	"context"
	"slices"
	"time"

	"github.com/phost-project/phost/abi/engine"
	"github.com/phost-project/phost/host/internal/bench"
)

// reportEvery is Flink's default refresh of its metrics, in seconds.
const reportEvery = 10

// Options say what to run.
type Options struct {
	Topology *Topology
	Cluster  *Cluster
	// Traffic returns the tuples that arrive in a second. It may be asked for one again.
	Traffic func(second int64) int
	// MaxLatency returns the limit in seconds at a stream time, or nil.
	MaxLatency func(time.Duration) *float64
	Seed       uint64
	// Warmup is the part of the Duration that the figures leave out.
	Duration, Warmup time.Duration
}

// An Engine runs one simulated job, once.
type Engine struct {
	options  Options
	job      *simulation
	tally    *tally
	deciding distribution
}

// New starts the job, cold.
func New(o Options) *Engine {
	job := newSimulation(o.Topology, o.Cluster, o.Seed, o.Traffic)
	return &Engine{options: o, job: job, tally: newTally(job), deciding: newDistribution()}
}

func (e *Engine) now() time.Duration { return time.Duration(e.job.now) * time.Second }

// Run runs the job to the end. If ctx ends first, the Figures so far stand.
func (e *Engine) Run(ctx context.Context, host bench.Attachment) error {
	m, readings := newMeter(e.job), e.job.noise("readings", 0)
	for e.now() < e.options.Duration {
		began, paused := e.now(), e.job.restarting()
		last := e.job.step()
		if began >= e.options.Warmup {
			e.tally.add(e.job, last, paused, e.options.MaxLatency(began))
		}
		if !paused {
			m.add(e.job, last)
		}
		if e.job.now%reportEvery != 0 {
			continue
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err := host.Between(e.now()); err != nil {
			return err
		}
		if m.seconds > 0 {
			if err := e.consult(context.WithoutCancel(ctx), host, m.read(e.job, readings)); err != nil {
				return err
			}
			m = newMeter(e.job)
		}
	}
	return nil
}

// consult reports, asks, and does as it is told.
func (e *Engine) consult(ctx context.Context, host bench.Attachment, load *engine.Load) error {
	number, at := uint64(e.job.now/reportEvery), new(e.now().Seconds())
	_, err := host.Report(ctx, &engine.ReportRequest{Job: host.Job, Batch: number, TimeSeconds: at, Hook: &engine.ReportRequest_Scale{Scale: load}})
	if err != nil {
		return err
	}
	start := time.Now()
	response, err := host.Decide(ctx, &engine.DecideRequest{
		Job: host.Job, Batch: number, TimeSeconds: at, Hook: &engine.DecideRequest_Scale{Scale: new(engine.ScaleQuery)},
	})
	if err != nil {
		return err
	}
	e.deciding.add(time.Since(start).Seconds(), 1)

	scaling, counts := response.GetScale(), e.now() >= e.options.Warmup
	if scaling.GetSafeRate() > 0 && counts {
		e.tally.SafeRate, e.tally.SafeRateAt = scaling.SafeRate, at
	}
	parallelism := e.job.parallelism()
	for i, r := range e.job.stages {
		if p, given := scaling.GetParallelism()[r.name]; given {
			parallelism[i] = int(p)
		}
	}
	if !slices.Equal(parallelism, e.job.parallelism()) && e.now() < e.options.Duration {
		if e.job.rescale(parallelism); counts {
			e.tally.Rescales++
		}
	}
	return nil
}

// Figures sums up the run so far.
func (e *Engine) Figures() (Tuples, Figures, bench.Deciding) {
	tuples, figures := e.tally.conclude(e.job)
	d := &e.deciding
	return tuples, figures, bench.Deciding{MeanMicros: 1e6 * d.mean(), P99Micros: 1e6 * d.quantile(0.99), Seconds: d.sum}
}
