package core

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/phost-project/phost/abi/admin"
	"github.com/phost-project/phost/host/internal/apierror"
	"github.com/phost-project/phost/host/internal/core/binding"
	"github.com/phost-project/phost/host/internal/core/state"
	"github.com/phost-project/phost/host/internal/core/team"
	"github.com/phost-project/phost/internal/input/strict"
)

// maxChanges bounds the swaps, and the jobs with changed limits.
const maxChanges = 256

// changes are what an operator has made of a running host's configuration. They
// outlast a restart, and end when the configuration is reloaded or replaced.
type changes struct {
	host   *Host
	folder *state.Folder // or nil

	mu              sync.Mutex // held through a change, which may take seconds
	plan            plan
	limits          limits
	unsaved, closed bool
	untried         []*binding.Swap // when last saved

	pauses        pauses
	pausesUnsaved bool
	unmatched     unmatched

	summary sync.Mutex
	notes   []note
	paused  []*admin.Pause
}

// A note is a change in words, with its job's name or "".
type note struct{ job, words string }

func (c *changes) swap(by *team.Team, r *admin.SwapPolicyRequest) (*admin.SwapPolicyResponse, error) {
	if err := cmp.Or(by.Check(r.Job), checkSwapSettings(by, r.Settings)); err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	swap, response, err := c.trySwap(by, r)
	if err != nil {
		c.say("refusal", r.Name, fmt.Sprintf("a swap is refused: %v", err))
		return nil, err
	}
	c.say("swap", swap.Job, describeSwap(swap))
	c.commit()
	response.Subjects = slices.DeleteFunc(response.Subjects, func(subject string) bool { return !by.OwnsSubject(subject) })
	return response, nil
}

func describeSwap(s *binding.Swap) string {
	var settings []string
	for _, key := range slices.Sorted(maps.Keys(s.Settings)) {
		settings = append(settings, fmt.Sprintf("%s=%.80s", key, s.Settings[key]))
	}
	if len(settings) == 0 {
		return s.String()
	}
	return s.String() + ", with " + strings.Join(settings, " and ")
}

func (c *changes) trySwap(by *team.Team, r *admin.SwapPolicyRequest) (*binding.Swap, *admin.SwapPolicyResponse, error) {
	standing := c.dropWithdrawn()
	var jobs []string
	for _, s := range standing {
		jobs = append(jobs, s.Job)
	}
	if err := cmp.Or(c.check(by, r.Job, len(standing)), checkRoom(by, slices.Values(jobs))); err != nil {
		return nil, nil, err
	}
	return c.add(standing, r, by != nil, false)
}

func (c *changes) add(standing []*binding.Swap, r *admin.SwapPolicyRequest, confined, proved bool) (*binding.Swap, *admin.SwapPolicyResponse, error) {
	bindings := c.host.bindings.Load()
	swap, err := bindings.NewSwap(r.Job, r.Name, r.Wasm, r.Settings, confined)
	if err == nil {
		swap.Proved = proved
		bindings, err = bindings.With(append(standing, swap))
	}
	if err != nil {
		return nil, nil, err
	}
	subjects, err := c.host.rebind(bindings)
	if err != nil {
		return nil, nil, err
	}
	b := bindings.BindingOf(swap)
	info := InfoOf(b.Policy(), b.Hooks)
	return swap, &admin.SwapPolicyResponse{Name: info.Name, Sha256: info.SHA256, Hooks: info.Hooks, Subjects: subjects}, nil
}

// check refuses a change for a job that is likely a slip of the finger.
func (c *changes) check(by *team.Team, job string, made int) error {
	switch {
	case c.closed:
		return apierror.Closed
	case made >= maxChanges:
		return apierror.Errorf(codes.ResourceExhausted, "there are %d such changes, which is the limit; put them in the configuration, and reload it", made)
	case job == "" || len(c.host.jobsNamed(job)) > 0:
		return nil
	case strings.Contains(job, "*"):
		return apierror.Errorf(codes.InvalidArgument, "job %.40q is a pattern, and a change is for one name; edit the configuration, and reload it", job)
	case c.host.bindings.Load().Configures(job):
		return checkJobName(job)
	}
	return c.host.unknownJob(by, job)
}

func (h *Host) unknownJob(by *team.Team, name string) error {
	var names []string
	for _, j := range h.attachmentsOf(by) {
		names = append(names, j.name)
	}
	if len(names) == 0 {
		return apierror.Errorf(codes.NotFound, "unknown job %.40q; none is attached", name)
	}
	return apierror.Errorf(codes.NotFound, "%w", strict.Unknown("job", name, slices.Compact(slices.Sorted(slices.Values(names)))))
}

// dropWithdrawn takes out the swaps that were rolled back, and returns the rest.
func (c *changes) dropWithdrawn() []*binding.Swap {
	bindings := c.host.bindings.Load()
	standing, withdrawn := bindings.Swaps()
	if len(withdrawn) == 0 || c.closed {
		return standing
	}
	next, err := bindings.With(standing)
	if err == nil {
		_, err = c.host.rebind(next)
	}
	if err == nil { // else the runners have gone back anyway, and the next look tries again
		for _, s := range withdrawn {
			message := describeSwap(s) + ", and has been withdrawn after a fault"
			c.host.config.Log.Warn(message)
			if s.Job == "" { // every job goes back, but the rollback's event is only for the one that had the fault
				c.host.Event("withdrawal", "", message)
			}
		}
		c.commit()
	}
	return standing
}

// tidy keeps a restart from bringing back a swap that failed, or losing one that stands.
func (c *changes) tidy() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.dropWithdrawn(); c.unsaved || slices.ContainsFunc(c.untried, c.host.bindings.Load().Proved) {
		c.commit()
	}
	c.expirePauses()
	c.warnOfUnmatched(time.Now())
}

func (c *changes) stop() {
	c.tidy()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
}

// reload makes the host match a configuration and its files, or changes nothing.
func (c *changes) reload(p plan) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	next, err := p.load(c.host.bindings.Load())
	if err != nil {
		return err
	}
	subjects, err := c.host.rebind(next)
	if err != nil {
		return err
	}
	dropped, _ := c.describe(nil)
	c.plan, c.limits = p, limits{}
	c.commit()
	message := fmt.Sprintf("reloaded the configuration; policies changed for %d jobs and GPUs", len(subjects))
	if len(dropped) > 0 {
		message += "; it ends these changes: " + strings.Join(dropped, "; ")
	}
	c.say("reload", "", message)
	if c.host.recorder != nil {
		c.host.recorder.Fact("settings", p.facts)
	}
	return nil
}

// enforce puts the limits and the pauses in force.
func (c *changes) enforce() {
	c.host.settings.Store(new(c.plan.jobSettings(c.limits.inForce(c.plan.rules), c.pauses, &c.host.owners)))
	var paused []*admin.Pause
	for p, until := range c.pauses {
		paused = append(paused, &admin.Pause{Job: p.job, Until: timestamp(until), ByTeam: p.byTeam})
	}
	slices.SortFunc(paused, func(a, b *admin.Pause) int {
		return cmp.Or(cmp.Compare(a.Job, b.Job), cmp.Compare(strconv.FormatBool(a.ByTeam), strconv.FormatBool(b.ByTeam)))
	})
	c.summary.Lock()
	defer c.summary.Unlock()
	c.paused = paused
}

// commit puts the limits in force, and saves them and the swaps.
func (c *changes) commit() {
	c.enforce()
	swaps, _ := c.host.bindings.Load().Swaps()
	var notes []note
	for _, s := range swaps {
		notes = append(notes, note{s.Job, s.String()})
	}
	limits := c.limits.inForce(c.plan.rules)
	for _, job := range slices.Sorted(maps.Keys(limits)) {
		notes = append(notes, note{job, describeLimits(job, limits[job])})
	}
	c.summary.Lock()
	c.notes = notes
	c.summary.Unlock()

	c.untried = slices.DeleteFunc(slices.Clone(swaps), c.host.bindings.Load().Proved)
	err := c.save(swaps)
	if err != nil && !c.unsaved {
		c.host.config.Log.Warn(fmt.Sprintf("the latest change is in force, but a restart would lose it until it can be saved: %v", err))
	}
	c.unsaved = err != nil
}

// describe returns what concerns a team. It never waits for a change.
func (c *changes) describe(to *team.Team) (words []string, paused []*admin.Pause) {
	c.summary.Lock()
	defer c.summary.Unlock()
	for _, n := range c.notes {
		if to.Concerns(n.job) {
			words = append(words, n.words)
		}
	}
	return words, slices.DeleteFunc(slices.Clone(c.paused), func(p *admin.Pause) bool { return !to.Concerns(p.Job) })
}

func (c *changes) say(kind, source, message string) {
	c.host.config.Log.Info(message, "event", kind)
	c.host.Event(kind, source, message)
}
