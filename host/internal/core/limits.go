package core

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"strings"

	"google.golang.org/grpc/codes"

	"github.com/phost-project/phost/abi/admin"
	"github.com/phost-project/phost/host/internal/apierror"
	"github.com/phost-project/phost/host/internal/core/rollout"
	"github.com/phost-project/phost/host/internal/core/team"
)

// limits are those that were set by command, by job's name; "" is the server's. They are not changed in place.
type limits struct {
	ByAdmin map[string]rollout.Rule `json:"limits"`
	ByTeams map[string]rollout.Rule `json:"team_limits,omitempty"`
}

// check refuses limits that cannot be read.
func (l limits) check() (err error) {
	for _, rules := range []map[string]rollout.Rule{l.ByAdmin, l.ByTeams} {
		for _, rule := range rules {
			err = errors.Join(err, rule.Check())
		}
	}
	return err
}

// with returns the limits after one more command, or refuses one that contradicts them. What the
// administrator sets for a job replaces the same limit of its team's.
func (l limits) with(by *team.Team, job string, rule rollout.Rule, configured *rollout.Rules) (limits, error) {
	set := func(before map[string]rollout.Rule, rule rollout.Rule) map[string]rollout.Rule {
		after := map[string]rollout.Rule{}
		maps.Copy(after, before)
		if after[job] = rule; !hasLimit(rule) {
			delete(after, job)
		}
		return after
	}
	if by != nil {
		l.ByTeams = set(l.ByTeams, rule.Over(l.ByTeams[job]))
		return l, l.ByTeams[job].Check()
	}
	l.ByAdmin, l.ByTeams = set(l.ByAdmin, rule.Over(l.ByAdmin[job])), set(l.ByTeams, except(l.ByTeams[job], rule))
	return l, configured.With(l.ByAdmin).Check()
}

// except returns a team's rule without the limits that another rule sets.
func except(rule, other rollout.Rule) rollout.Rule {
	if other.MaxLatency != "" {
		rule.MaxLatency = ""
	}
	if other.MinParallelism != 0 {
		rule.MinParallelism = 0
	}
	if other.MaxParallelism != 0 {
		rule.MaxParallelism = 0
	}
	return rule
}

func hasLimit(r rollout.Rule) bool {
	return r.MaxLatency != "" || r.MaxPower != "" || r.MinParallelism != 0 || r.MaxParallelism != 0
}

// inForce returns the administrator's limits, and the teams' as far as those and the configured ones allow.
func (l limits) inForce(configured *rollout.Rules) map[string]rollout.Rule {
	all, allowed := map[string]rollout.Rule{}, configured.With(l.ByAdmin)
	maps.Copy(all, l.ByAdmin)
	for job, rule := range l.ByTeams {
		if rule, _ = confine(rule, allowed.For(job)); hasLimit(rule) {
			all[job] = rule.Over(all[job])
		}
	}
	return all
}

// confine brings a team's checked rule within the limits that its job is allowed, and names one part that lay outside them.
func confine(rule rollout.Rule, allowed rollout.JobSettings) (_ rollout.Rule, outside string) {
	latency, _ := rollout.ParseLatency("max_latency", rule.MaxLatency)
	if most := allowed.Limits.LatencySeconds; rule.MaxLatency != "" && most != nil && (latency == nil || *latency > *most) {
		rule.MaxLatency, outside = "", fmt.Sprintf("max_latency above %gs", *most)
	}
	bound := func(key string, tasks *int) {
		switch {
		case allowed.MaxParallelism > 0 && *tasks > allowed.MaxParallelism:
			*tasks, outside = allowed.MaxParallelism, fmt.Sprint(key, " above ", allowed.MaxParallelism)
		case *tasks > 0 && *tasks < allowed.MinParallelism:
			*tasks, outside = allowed.MinParallelism, fmt.Sprint(key, " below ", allowed.MinParallelism)
		}
	}
	bound("min_parallelism", &rule.MinParallelism)
	bound("max_parallelism", &rule.MaxParallelism)
	return rule, outside
}

// checkTightens refuses a team's limits if they are looser than the configuration's or the administrator's.
func (c *changes) checkTightens(by *team.Team, job string, rule rollout.Rule) error {
	if by == nil {
		return nil
	}
	if rule.MaxPower != "" {
		return by.Refuse("cannot set max_power, since it holds for every job on the same GPU")
	}
	if _, outside := confine(rule, c.plan.rules.With(c.limits.ByAdmin).For(job)); outside != "" {
		return by.Refuse("cannot set %s, which is the server's limit for %s", outside, job)
	}
	return nil
}

func (c *changes) setLimits(by *team.Team, r *admin.SetLimitsRequest) (*admin.SetLimitsResponse, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	rule := rollout.Rule{MaxLatency: r.MaxLatency, MaxPower: r.MaxPower, MinParallelism: int(r.MinParallelism), MaxParallelism: int(r.MaxParallelism)}
	if !hasLimit(rule) {
		return nil, apierror.Errorf(codes.InvalidArgument, "give max_latency, max_power, min_parallelism or max_parallelism")
	}
	if err := cmp.Or(by.Check(r.Job), rule.Check()); err != nil {
		return nil, err
	}
	configured := c.plan.rules
	others := c.limits.inForce(configured)
	before := configured.With(others)
	delete(others, r.Job)
	if err := cmp.Or(c.check(by, r.Job, len(others)), checkRoom(by, maps.Keys(others)), c.checkTightens(by, r.Job, rule)); err != nil {
		return nil, err
	}
	next, err := c.limits.with(by, r.Job, rule, configured)
	if err != nil {
		return nil, err
	}
	c.limits = next
	c.commit()
	c.say("limits", r.Job, describeLimits(r.Job, rule))
	response := new(admin.SetLimitsResponse)
	for _, j := range c.host.attachmentsOf(by) {
		if was, is := before.For(j.name), j.settings(); !was.Limits.Equal(is.Limits) || was.MinParallelism != is.MinParallelism || was.MaxParallelism != is.MaxParallelism {
			response.Subjects = append(response.Subjects, j.subject)
		}
	}
	return response, nil
}

func describeLimits(job string, rule rollout.Rule) string {
	var parts []string
	if rule.MaxLatency != "" {
		parts = append(parts, "max_latency was set to "+rule.MaxLatency)
	}
	if rule.MaxPower != "" {
		parts = append(parts, "max_power was set to "+rule.MaxPower)
	}
	if rule.MinParallelism != 0 {
		parts = append(parts, fmt.Sprint("min_parallelism was set to ", rule.MinParallelism))
	}
	if rule.MaxParallelism != 0 {
		parts = append(parts, fmt.Sprint("max_parallelism was set to ", rule.MaxParallelism))
	}
	if job == "" {
		return strings.Join(parts, " and ")
	}
	return strings.Join(parts, " and ") + " for " + job
}
