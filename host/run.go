package host

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/phost-project/phost/abi"
	"github.com/phost-project/phost/abi/engine"
	"github.com/phost-project/phost/host/internal/bench"
	"github.com/phost-project/phost/internal/badinput"
)

// On the default traffic, a sweep of the clocks takes up to two hours.
const (
	defaultDuration = 30 * time.Minute
	clocksDuration  = 3 * time.Hour
)

// Run runs policies on a built-in workload. If ctx ends first, it keeps the output
// so far and returns a summary marked Interrupted. If only tidying up fails, such as
// restoring a card, it returns the summary with the error.
func Run(ctx context.Context, c RunConfig) (_ *Summary, err error) {
	start := time.Now()
	if err := c.settle(); err != nil {
		return nil, err
	}
	limits, err := parseLimits(c.MaxLatency, c.MaxPower)
	if err != nil {
		return nil, err
	}
	h, err := load(c.Config)
	if err != nil {
		return nil, err
	}
	defer h.Close()
	usual := clocksDuration
	if h.roster().Live(abi.Op_OP_CLOCK).StandIn {
		usual = defaultDuration
	}
	w, err := openWorkload(&c, usual)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, w.close(err == nil)) }()
	options, err := c.clockOptions(w.bench.Cards())
	if err != nil {
		return nil, err
	}
	if err := h.start(c.facts()); err != nil {
		return nil, err
	}

	s := &Summary{Setup: w.setup}
	if s.Policies = h.Policies(); h.recorder != nil {
		h.recorder.Fact("setup", s.Setup)
	}
	if c.Started != nil {
		c.Started(s.Setup)
	}
	for _, card := range w.bench.Cards() {
		info := card.Info()
		if options.ReadOnly = !info.Emulated && !c.ControlClocks; options.ReadOnly && usual == clocksDuration {
			c.Log.Warn(fmt.Sprintf("%s keeps the driver's clocks; --control-clocks lets a policy set them, and --gpu emulated does no harm", info.Name))
		}
		h.govern(card, options)
	}
	j, err := h.drive(ctx, w, c, limits)
	if s.Interrupted = j != nil && err != nil && ctx.Err() != nil; err != nil && !s.Interrupted {
		return nil, w.explain(err)
	}
	var measured bool
	if s.Figures, s.Wall.Deciding, measured = w.bench.Figures(); !measured && !s.Interrupted {
		return nil, badinput.Errorf("the stream ended after %v, within the warm-up; shorten --warmup", time.Duration(s.Batches)*time.Second)
	}
	h.close(func(lost int) any {
		s.Input, s.LostFromRecord = w.counts(), lost
		s.conclude(h, j)
		s.Wall.Seconds = time.Since(start).Seconds()
		return s
	})
	return s, nil
}

// drive attaches the bench and runs it, with the clocks decided between batches.
func (h *Host) drive(ctx context.Context, w *openedWorkload, c RunConfig, limits timetables) (*job, error) {
	// The name seeds the job, so it must not depend on where a file lies.
	attached, err := h.Attach(ctx, &engine.AttachRequest{Name: "bench"})
	if err != nil {
		return nil, err
	}
	j := h.jobs[attached.Job]
	stations := h.stationsOf(j)
	h.setLimits(limits.at(0))
	between := func(now time.Duration) error {
		h.setLimits(limits.at(now))
		h.tick(now)
		if c.Progress != nil {
			c.Progress(now, c.Duration)
		}
		if c.Realtime {
			return w.flush()
		}
		// A real stream would now be idle until the next second.
		for _, station := range stations {
			station.AwaitRestart(time.Second)
		}
		return nil
	}
	return j, w.bench.Run(ctx, bench.Attachment{Host: h, Job: attached.Job, Training: j.teacher.Work, Between: between})
}
