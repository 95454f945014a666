// Package rollout says how far the host may go with each job: whether it acts,
// under what limits, and how much exploring may cost.
//
// A batch may explore through its placement or through a GPU's clocks. If it then reports no time,
// it pays for a whole batch. A job's savings stop at 100 batches' earnings.
package rollout

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/phost-project/phost/host/internal/core/pipeline"
	"github.com/phost-project/phost/host/internal/learn/imported"
	"github.com/phost-project/phost/internal/badinput"
	"github.com/phost-project/phost/internal/input/strict"
)

// The modes.
const (
	Observe = "observe"
	Act     = "act"
)

// DefaultTargetUtilisation leaves some room, since a job that is busy all the time may be falling behind unseen.
const DefaultTargetUtilisation = 0.9

// JobSettings are what holds for one job.
type JobSettings struct {
	Acting bool
	// A job that is Paused is not Acting. PausedUntil is zero if the pause has no end.
	Paused      bool
	PausedUntil time.Time
	// Explore is the share of the job's time that exploring may add, or +Inf.
	Explore float64
	Limits  pipeline.Limits
	Bounds
	// Models stand in for those that the host would train.
	Models imported.Set
	// ExcludedVertices are those of a Flink job that keep their parallelism.
	ExcludedVertices []string
	Kafka            Kafka
}

// Bounds are on scaling and scheduling. Zero means none.
type Bounds struct {
	MinParallelism, MaxParallelism int
	// MaxMoves is the most tasks to move at once.
	MaxMoves int
	// CoolDown is the least time between rescales, or between moves.
	CoolDown time.Duration
	// TargetUtilisation is the share of its time that an operator's busiest task should work at the most.
	TargetUtilisation float64
	// Vertices narrow the bounds of some operators.
	Vertices               []VertexBounds
	MaxStepUp, MaxStepDown Step
	Freezes                []Freeze
}

// Unbounded returns the settings of a bench: the host acts, and explores at any cost.
func Unbounded(limits pipeline.Limits) JobSettings {
	return JobSettings{Acting: true, Explore: math.Inf(1), Limits: limits}
}

// Budgeted reports whether there is a limit on what exploring may cost.
func (s JobSettings) Budgeted() bool { return !math.IsInf(s.Explore, 1) }

// Mode names Acting.
func (s JobSettings) Mode() string {
	if s.Acting {
		return Act
	}
	return Observe
}

// A Rule changes settings, in the operator's words. An empty field changes nothing.
type Rule struct {
	Mode       string `json:"mode,omitempty"`
	Explore    string `json:"explore,omitempty"`
	MaxLatency string `json:"max_latency,omitempty"`
	MaxPower   string `json:"max_power,omitempty"`

	MinParallelism int    `json:"min_parallelism,omitempty"`
	MaxParallelism int    `json:"max_parallelism,omitempty"`
	MaxMoves       int    `json:"max_moves,omitempty"`
	CoolDown       string `json:"cool_down,omitempty"`

	TargetUtilisation string `json:"target_utilisation,omitempty"`
	MaxStepUp         string `json:"max_step_up,omitempty"`
	MaxStepDown       string `json:"max_step_down,omitempty"`
	// These add to the lists of the rules beneath. "none" drops all that comes before it.
	VertexParallelism []string `json:"vertex_parallelism,omitempty"`
	Freeze            []string `json:"freeze,omitempty"`

	Kafka
}

const none = "none"

// Check refuses a rule that cannot be read.
func (r Rule) Check() error { return r.apply(new(JobSettings)) }

// Over returns the rule, with what it leaves empty taken from another.
func (r Rule) Over(under Rule) Rule {
	return Rule{
		cmp.Or(r.Mode, under.Mode), cmp.Or(r.Explore, under.Explore), cmp.Or(r.MaxLatency, under.MaxLatency), cmp.Or(r.MaxPower, under.MaxPower),
		cmp.Or(r.MinParallelism, under.MinParallelism), cmp.Or(r.MaxParallelism, under.MaxParallelism),
		cmp.Or(r.MaxMoves, under.MaxMoves), cmp.Or(r.CoolDown, under.CoolDown),
		cmp.Or(r.TargetUtilisation, under.TargetUtilisation), cmp.Or(r.MaxStepUp, under.MaxStepUp), cmp.Or(r.MaxStepDown, under.MaxStepDown),
		slices.Concat(under.VertexParallelism, r.VertexParallelism), slices.Concat(under.Freeze, r.Freeze), r.Kafka.Over(under.Kafka),
	}
}

func (r Rule) apply(s *JobSettings) (err error) {
	if modes := []string{Observe, Act}; r.Mode != "" && !slices.Contains(modes, r.Mode) {
		return strict.Unknown("mode", r.Mode, modes)
	}
	s.Acting, s.Kafka = r.Mode == Act, r.Kafka
	if r.Explore != "" {
		s.Explore, err = parseShare(r.Explore)
	}
	if r.MaxLatency != "" && err == nil {
		s.Limits.LatencySeconds, err = ParseLatency("max_latency", r.MaxLatency)
	}
	if r.MaxPower != "" && err == nil {
		s.Limits.PowerW, err = ParsePower("max_power", r.MaxPower)
	}
	if err == nil {
		s.Bounds, err = r.bounds()
	}
	return err
}

func (r Rule) bounds() (Bounds, error) {
	coolDown, err := time.ParseDuration(cmp.Or(strings.ReplaceAll(r.CoolDown, " ", ""), "0"))
	switch least, most := r.MinParallelism, r.MaxParallelism; {
	case err != nil || coolDown < 0:
		return Bounds{}, badinput.Errorf("cool_down is %.40q; give a duration such as 5m, or 0", r.CoolDown)
	case r.MaxMoves < 0:
		return Bounds{}, badinput.Errorf("max_moves is %d; give 1 or more", r.MaxMoves)
	case least < 0 || most < 0 || most > 0 && least > most:
		return Bounds{}, badinput.Errorf("min_parallelism is %d and max_parallelism %d; give them from 1 up, and the minimum no higher", least, most)
	}
	b := Bounds{MinParallelism: r.MinParallelism, MaxParallelism: r.MaxParallelism, MaxMoves: r.MaxMoves, CoolDown: coolDown}
	var errs [5]error
	b.TargetUtilisation, errs[0] = ParseUtilisation("target_utilisation", r.TargetUtilisation)
	b.MaxStepUp, errs[1] = ParseStep("max_step_up", r.MaxStepUp)
	b.MaxStepDown, errs[2] = ParseStep("max_step_down", r.MaxStepDown)
	b.Vertices, errs[3] = parseList(r.VertexParallelism, parseVertexBounds)
	b.Freezes, errs[4] = parseList(r.Freeze, parseFreeze)
	return b, cmp.Or(errs[:]...)
}

func parseList[T any](texts []string, parse func(string) (T, error)) (all []T, err error) {
	for _, text := range texts {
		if text == none {
			all = nil
			continue
		}
		parsed, err := parse(text)
		if err != nil {
			return nil, err
		}
		all = append(all, parsed)
	}
	return all, nil
}

func parseShare(text string) (float64, error) {
	switch text {
	case "unlimited":
		return math.Inf(1), nil
	case "0":
		return 0, nil
	}
	percent, ok := parsePercent(text)
	if !ok || !(percent >= 0 && percent <= 1000) {
		return 0, badinput.Errorf("explore is %.40q; give a share of the job's time from 0%% to 1000%%, or unlimited", text)
	}
	return percent / 100, nil
}

// ParseLatency reads a limit such as "32ms" as seconds, and "none" as nil. Name is
// for the message.
func ParseLatency(name, text string) (*float64, error) {
	return parseLimit(name, text, "a duration such as 32ms", func(text string) (float64, error) {
		d, err := time.ParseDuration(text)
		return d.Seconds(), err
	})
}

// ParsePower likewise reads "80W".
func ParsePower(name, text string) (*float64, error) {
	return parseLimit(name, text, "watts, such as 80W", func(text string) (float64, error) {
		return strconv.ParseFloat(strings.TrimRight(text, "Ww"), 64)
	})
}

func parseLimit(name, text, want string, parse func(string) (float64, error)) (*float64, error) {
	if text == none {
		return nil, nil
	}
	x, err := parse(strings.ReplaceAll(text, " ", ""))
	if err != nil || !(x > 0) || math.IsInf(x, 0) {
		return nil, badinput.Errorf("%s is %.40q; give %s, above zero", name, text, want)
	}
	return &x, nil
}

// Rules give each job its settings. They are immutable.
type Rules struct {
	server   Rule
	patterns []string
	entries  []Rule
	changes  map[string]Rule // by job's name; "" is the server's
}

// New returns rules that observe, unless told otherwise. There is a pattern for each entry.
func New(server Rule, patterns []string, entries []Rule) (*Rules, error) {
	if err := server.Check(); err != nil {
		return nil, err
	}
	for i, pattern := range patterns {
		if pattern == "" {
			return nil, badinput.Errorf("job entry %d has no name; give a job's name, in which * stands for any text", i+1)
		}
		if slices.Index(patterns, pattern) < i {
			return nil, badinput.Errorf("two job entries are named %q", pattern)
		}
		if err := entries[i].Over(server).Check(); err != nil {
			return nil, fmt.Errorf("job %q: %w", pattern, err)
		}
	}
	return &Rules{server: server.Over(Rule{Mode: Observe, Explore: "5%", MaxMoves: 64, CoolDown: "5m"}), patterns: patterns, entries: entries}, nil
}

// With returns the configured rules under checked changes, which are by a job's
// name, or "" for the server's own rule.
func (r *Rules) With(changes map[string]Rule) *Rules {
	return &Rules{r.server, r.patterns, r.entries, maps.Clone(changes)}
}

// Check refuses changes that do not fit the rules beneath them, such as a minimum above a maximum.
func (r *Rules) Check() error {
	for _, job := range slices.Concat([]string{""}, r.patterns, slices.Sorted(maps.Keys(r.changes))) {
		if err := r.rule(job).Check(); err != nil && job != "" {
			return fmt.Errorf("job %q: %w", job, err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// For returns a job's settings.
func (r *Rules) For(job string) (s JobSettings) {
	_ = r.rule(job).apply(&s) // it has been checked
	return s
}

func (r *Rules) rule(job string) Rule {
	rule := r.changes[""].Over(r.server)
	if i := r.Entry(job); i >= 0 {
		rule = r.entries[i].Over(rule)
	}
	if job != "" {
		rule = r.changes[job].Over(rule)
	}
	return rule
}

// Entry returns the index of a job's entry, or -1.
func (r *Rules) Entry(job string) int { return Match(r.patterns, job) }

// Match returns the index of the pattern that is the name itself, or else of the
// first that fits it, or -1. A * stands for any text.
func Match(patterns []string, name string) int {
	if i := slices.Index(patterns, name); i >= 0 {
		return i
	}
	return slices.IndexFunc(patterns, func(pattern string) bool { return fits(pattern, name) })
}

func fits(pattern, name string) bool {
	first, rest, starred := strings.Cut(pattern, "*")
	name, ok := strings.CutPrefix(name, first)
	if !starred {
		return ok && name == ""
	}
	for ok {
		part, after, more := strings.Cut(rest, "*")
		if !more {
			return strings.HasSuffix(name, part)
		}
		_, name, ok = strings.Cut(name, part)
		rest = after
	}
	return false
}
