package bench

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/phost-project/phost/abi"
	"github.com/phost-project/phost/gpuio"
	"github.com/phost-project/phost/host/internal/bench/batch"
	"github.com/phost-project/phost/host/internal/bench/inference"
	"github.com/phost-project/phost/host/internal/bench/traffic"
	"github.com/phost-project/phost/host/internal/gpu/sweeptable"
	"github.com/phost-project/phost/host/internal/hook/clock"
	"github.com/phost-project/phost/host/internal/service"
	"github.com/phost-project/phost/internal/badinput"
	"github.com/phost-project/phost/internal/input/table"
	"github.com/phost-project/phost/internal/number"
)

const (
	serviceWorkload = "service"
	serviceDuration = 24 * time.Hour
	// servicePeak is a share of the capacity at the driver's clocks.
	servicePeak = 0.7
	// serviceLimit is in times of one request at the driver's clocks. At the usual peak, their worst minutes' mean is about half of it.
	serviceLimit = 10
	// maxServiceRate keeps a day's simulation to minutes.
	maxServiceRate = 10_000
)

var serviceHooks = []abi.Op{abi.Op_OP_CLOCK}

// A ServiceSummary is the part of a [Summary] that a simulated service has.
type ServiceSummary struct {
	Limit         string  `json:"limit"`
	StreamSeconds int     `json:"stream_seconds"`
	MeanCoreMHz   float64 `json:"mean_core_mhz"`
	Backlog       int     `json:"backlog"`
	// EstimatedSaving is what `phost govern` would report, as a share of the driver's energy. It includes the warm-up.
	EstimatedSaving *float64 `json:"estimated_saving,omitempty"`
	SavingMargin    *float64 `json:"saving_margin,omitempty"`
}

// A serviceBench runs a simulated service as `phost govern` runs a real one.
type serviceBench struct {
	server   *inference.Server
	service  *service.Service
	clocks   clock.Options
	setup    Setup
	duration time.Duration
	passed   time.Duration
	gpus     []*clock.Governor
}

func (c *RunConfig) isService() bool { return c.Workload == serviceWorkload }

// checkService refuses the flags that mean something only with a service, or only without.
func (c *RunConfig) checkService() error {
	if !c.isService() {
		if c.PeakShare != 0 || c.IdlePower != "" {
			return badinput.Errorf("--idle-power, and a --peak that is a share, are for --workload service")
		}
		return nil
	}
	given := map[string]bool{
		"output": c.Output != "", "profile": c.Profile != "", "prefetch": c.Prefetch, "control-clocks": c.ControlClocks,
		"max-power": c.MaxPower != "", "saved-sweep": c.SavedSweep != "", "baseline": len(c.Baselines) > 0,
	}
	for _, flag := range slices.Sorted(maps.Keys(given)) {
		if given[flag] {
			return badinput.Errorf("service is simulated, and has only its GPU's clocks to decide; leave out --%s", flag)
		}
	}
	return table.CheckMap(c.Map, append(sweeptable.Columns(), "rate", "time", "size", "idle_power_w"))
}

// openService also settles c.Duration.
func openService(c *RunConfig) (_ testBench, err error) {
	o := inference.Options{Seed: c.Seed, WarmupSeconds: int64(c.Warmup / time.Second), Requests: inference.Random(c.Seed)}
	if o.GPU, err = c.serviceGPU(); err != nil {
		return nil, err
	}
	if o.Limit.Seconds = serviceLimit * o.GPU.Seconds; c.MaxLatency != "" {
		if o.Limit, err = service.ParseLimit("--max-latency", c.MaxLatency); err != nil {
			return nil, err
		} else if o.Limit.Latency != "" {
			return nil, badinput.Errorf("--max-latency is %.80q, and the simulated service has one latency; give one limit, such as 500ms or p95=1s", c.MaxLatency)
		}
	}
	b := &serviceBench{service: service.New(serviceWorkload, []service.Limit{o.Limit})}
	b.setup = Setup{Workload: c.Workload, Seed: c.Seed, GPU: o.GPU.Info().Name, Emulated: true, Simulated: true}
	if o.Rate, b.setup.Traffic, err = c.serviceRate(o.GPU); err != nil {
		return nil, err
	}
	if c.Input != "" {
		trace, err := inference.ReadTrace(c.Input, c.tables())
		if err != nil {
			return nil, err
		}
		o.Requests, b.setup.Traffic = inference.Repeat(trace, c.Seed), b.setup.Traffic+", with the gaps and sizes of "+c.Input
	}
	b.server, b.duration = inference.NewServer(o), c.Duration
	switch held := b.server.Scrape().Latencies[0].Checkable(o.Limit); {
	case held == 0:
		return nil, badinput.Errorf("the limit %v is under the simulated service's lowest bucket; limit its mean", o.Limit)
	case held < o.Limit.Seconds*(1-1e-6):
		c.Log.Warn(fmt.Sprintf("the policy holds the limit %v to %g s, the nearest bucket's bound below it", o.Limit, held))
	}
	b.clocks, err = c.clockOptions([]gpuio.Card{b.server})
	return b, err
}

func (c *RunConfig) serviceGPU() (inference.GPU, error) {
	switch isTable := c.GPU != "" && c.GPU != "emulated"; {
	case !isTable && c.IdlePower != "":
		return inference.GPU{}, badinput.Errorf("--idle-power goes with a table that --gpu names")
	case c.GPU == "":
		return inference.A100(), nil
	case !isTable:
		return inference.GPU{Emulation: gpuio.DefaultEmulation(), Seconds: inference.A100().Seconds}, nil
	}
	points, err := sweeptable.Read(c.GPU, c.tables())
	if err == nil && c.IdlePower != "" {
		err = inference.AddIdlePower(points, c.IdlePower, c.tables())
	}
	if err != nil {
		return inference.GPU{}, err
	}
	if !(points[0].IdleW > 0) {
		c.Log.Warn(c.GPU + " has no idle power, so that is guessed from a Titan X's; give --idle-power")
	}
	return inference.GPUOf(c.GPU, points), nil
}

// serviceRate also settles c.Duration.
func (c *RunConfig) serviceRate(gpu inference.GPU) (rate func(int64) float64, description string, err error) {
	peak := cmp.Or(c.Peak, cmp.Or(c.PeakShare, servicePeak)/gpu.Seconds)
	if !(peak > 0 && peak <= maxServiceRate) {
		return nil, "", badinput.Errorf("the peak is %.4g requests a second, and must be above 0 and up to %d; give another --peak", peak, maxServiceRate)
	}
	top := fmt.Sprintf("%.3g requests a second, which is %.0f%% of the capacity", peak, 100*peak*gpu.Seconds)
	if c.Rate == "" || strings.EqualFold(c.Rate, "day") {
		if c.Duration = cmp.Or(c.Duration, serviceDuration); c.Step != 0 {
			return nil, "", badinput.Errorf("--step is for a trace of rates; give one with --rate")
		}
		return func(second int64) float64 { return peak * inference.Day(second) }, "a daily wave up to " + top, nil
	}
	// A rate comes in whole tuples, so a shape is read at a large scale.
	const scale = 1e5
	o := traffic.Options{Peak: scale, Step: c.Step, Seed: c.Seed, Table: c.tables()}
	steady := !traffic.HasPeak(c.Rate)
	if steady && c.Peak+c.PeakShare == 0 {
		o.Peak = 0
	}
	t, err := traffic.Parse(c.Rate, o)
	if err != nil {
		return nil, "", err
	}
	if c.Duration = cmp.Or(c.Duration, (t.Length() + time.Second - 1).Truncate(time.Second), serviceDuration); steady {
		return func(second int64) float64 { return float64(t.Tuples(second)) }, strings.ReplaceAll(t.String(), "tuples", "requests"), nil
	}
	return func(second int64) float64 { return peak * float64(t.Tuples(second)) / scale }, c.Rate + ", rescaled to a peak of " + top, nil
}

func (b *serviceBench) describe() Setup       { return b.setup }
func (*serviceBench) hooks() []abi.Op         { return serviceHooks }
func (*serviceBench) conclude(*Summary, *job) {}
func (*serviceBench) close() error            { return nil }

func (b *serviceBench) equip(h *host) {
	b.gpus = []*clock.Governor{h.govern(b.server, b.clocks).Governor}
}

func (b *serviceBench) run(ctx context.Context, a batch.Attachment) error {
	for ; b.passed < b.duration; b.passed += time.Second {
		if err := cmp.Or(ctx.Err(), b.server.Advance()); err != nil {
			return err
		}
		now := b.passed + time.Second
		b.service.Step(now, b.server.Scrape(), nil, b.gpus, nil)
		if err := a.Between(now); err != nil {
			return err
		}
	}
	return nil
}

func (b *serviceBench) measure(s *Summary) time.Duration {
	f, account := b.server.Figures(), b.service.Account()
	seconds := float64(max(f.Seconds, 1))
	s.Tuples, s.Throughput, s.Backlog = f.Requests, float64(f.Requests)/seconds, f.Backlog
	s.MeanLatencyMs, s.P50LatencyMs, s.P99LatencyMs = 1e3*f.Latencies.Mean(), 1e3*f.Latencies.Quantile(0.5), 1e3*f.Latencies.Quantile(0.99)
	s.EnergyJ, s.MeanPowerW, s.OverLimitShare = &f.EnergyJ, new(f.EnergyJ/seconds), &f.OverLimitShare
	s.Service = &ServiceSummary{
		Limit: b.server.Limit.String(), StreamSeconds: f.Seconds, MeanCoreMHz: f.MeanCoreMHz, Backlog: f.Backlog,
		EstimatedSaving: number.OrNil(1 - account.EnergyJ/account.DriverEnergyJ), SavingMargin: number.OrNil(account.DriverMarginJ / account.DriverEnergyJ),
	}
	return b.passed
}
