package core

import (
	"cmp"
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

// with returns the limits after one more command.
func (l limits) with(by *team.Team, job string, rule rollout.Rule) limits {
	set := func(before map[string]rollout.Rule) map[string]rollout.Rule {
		after := map[string]rollout.Rule{}
		maps.Copy(after, before)
		after[job] = rule.Over(before[job])
		return after
	}
	if by == nil {
		l.ByAdmin = set(l.ByAdmin)
	}
	if _, ofTeam := l.ByTeams[job]; by != nil || ofTeam { // the administrator may also loosen a team's
		l.ByTeams = set(l.ByTeams)
	}
	return l
}

// inForce returns the administrator's limits, and the teams' where they tighten those and the configured ones.
func (l limits) inForce(configured *rollout.Rules) map[string]rollout.Rule {
	all, allowed := map[string]rollout.Rule{}, configured.With(l.ByAdmin)
	maps.Copy(all, l.ByAdmin)
	for job, rule := range l.ByTeams {
		if rule, _ = confine(rule, allowed.For(job)); describeLimits("", rule) != "" {
			all[job] = rule.Over(all[job])
		}
	}
	return all
}

// confine takes out of a team's checked rule whatever lies outside the limits that its job is allowed, and names one such part.
func confine(rule rollout.Rule, allowed rollout.JobSettings) (_ rollout.Rule, outside string) {
	latency, _ := rollout.ParseLatency("max_latency", rule.MaxLatency)
	if most := allowed.Limits.LatencySeconds; rule.MaxLatency != "" && most != nil && (latency == nil || *latency > *most) {
		rule.MaxLatency, outside = "", fmt.Sprintf("max_latency above %gs", *most)
	}
	bound := func(key string, tasks *int) {
		switch {
		case allowed.MaxParallelism > 0 && *tasks > allowed.MaxParallelism:
			*tasks, outside = 0, fmt.Sprint(key, " above ", allowed.MaxParallelism)
		case *tasks > 0 && *tasks < allowed.MinParallelism:
			*tasks, outside = 0, fmt.Sprint(key, " below ", allowed.MinParallelism)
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
	if describeLimits("", rule) == "" {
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
	next := c.limits.with(by, r.Job, rule)
	if err := cmp.Or(configured.With(next.ByAdmin).Check(), configured.With(next.inForce(configured)).Check()); err != nil {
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
