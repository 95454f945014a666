package core

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/phost-project/phost/abi/admin"
	"github.com/phost-project/phost/host/internal/apierror"
	"github.com/phost-project/phost/host/internal/core/rollout"
	"github.com/phost-project/phost/host/internal/core/state"
	"github.com/phost-project/phost/host/internal/core/team"
)

// pauseFiles are by whether a team set the pauses. They are apart from the other changes, since a new configuration ends those and no pause.
var pauseFiles = map[bool]string{false: "pauses", true: "team-pauses"}

// A pause is for a job's name or a team's pattern; "" is for every job. A team can neither end nor replace the administrator's.
type pause struct {
	job    string
	byTeam bool
}

// pauses say when each ends. The zero time is never. They are not changed in place.
type pauses map[pause]time.Time

func (p pauses) apply(job string, s *rollout.JobSettings) {
	if s.PausedUntil, s.Paused = p.end(job); s.Paused {
		s.Acting = false
	}
}

// end returns when the last pause ends, of those that hold for a job or for all that fit a pattern.
func (p pauses) end(job string) (last time.Time, paused bool) {
	for one, until := range p {
		if covers(one.job, job) && (!paused || until.IsZero() || !last.IsZero() && until.After(last)) {
			last, paused = until, true
		}
	}
	return last, paused
}

// covers reports whether the pause of a name holds for a job.
func covers(name, job string) bool { return name == "" || rollout.Match([]string{name}, job) == 0 }

// meantBy returns the names that a pause is for: a team that names no job means all of its own.
func meantBy(by *team.Team, job string) []string {
	if by != nil && job == "" {
		return by.Patterns
	}
	return []string{job}
}

func (p pauses) jobs() (jobs []string) {
	for one := range p {
		jobs = append(jobs, one.job)
	}
	return jobs
}

func (p pauses) without(drop func(one pause, until time.Time) bool) pauses {
	rest := pauses{}
	maps.Copy(rest, p)
	maps.DeleteFunc(rest, drop)
	return rest
}

func whom(job string) string {
	if job == "" {
		return "every job"
	}
	return job
}

// timestamp is empty for the zero time.
func timestamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339)
}

func (c *changes) pause(by *team.Team, r *admin.PauseRequest) (*admin.PauseResponse, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !by.Concerns(r.Job) {
		return nil, by.Check(r.Job)
	}
	var until time.Time
	if r.Duration != "" {
		d, err := time.ParseDuration(r.Duration)
		if err != nil || d <= 0 {
			return nil, apierror.Errorf(codes.InvalidArgument, "the pause's duration is %.40q; give one above zero, such as 30m or 48h", r.Duration)
		}
		until = time.Now().Add(d).Round(0) // by the wall clock, as it is after a restart
	}
	next := c.pauses.without(func(p pause, _ time.Time) bool { return p == pause{r.Job, by != nil} })
	if len(next) >= maxChanges && r.Job != "" && by == nil {
		return nil, apierror.Errorf(codes.ResourceExhausted, "there are %d pauses, which is the limit; resume some jobs, or pause them all", len(next))
	}
	if err := checkRoom(by, slices.Values(next.jobs())); err != nil && r.Job != "" {
		return nil, err
	}
	if err := c.checkPausable(by, r.Job); err != nil {
		return nil, err
	}
	for _, job := range meantBy(by, r.Job) {
		next[pause{job, by != nil}] = until
	}
	err := c.setPauses(next)
	for _, job := range meantBy(by, r.Job) {
		last, _ := next.end(job)
		c.say("pause", job, whom(job)+" is paused until "+cmp.Or(timestamp(last), "it is resumed"))
	}
	if by.Owns(r.Job) {
		until, _ = next.end(r.Job) // another pause may outlast this one
	}
	return &admin.PauseResponse{Until: timestamp(until), Subjects: c.pausedSubjects(by, r.Job)}, err
}

func (c *changes) resume(by *team.Team, r *admin.ResumeRequest) (*admin.ResumeResponse, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !by.Concerns(r.Job) {
		return nil, by.Check(r.Job)
	}
	// A job that has gone since it was paused can still be resumed.
	if !slices.Contains(c.pauses.jobs(), r.Job) || c.closed {
		if err := c.checkPausable(by, r.Job); err != nil {
			return nil, err
		}
	}
	switch _, all := c.pauses[pause{}]; {
	case all && by != nil:
		return nil, by.Refuse("cannot end the pause of every job on the server")
	case all && r.Job != "":
		return nil, apierror.Errorf(codes.InvalidArgument, "every job is paused, so %.40q cannot be resumed alone; leave out the job's name", r.Job)
	}
	meant := func(p pause) bool { return r.Job == "" && by.Owns(p.job) || p.job == r.Job }
	next := c.pauses.without(func(p pause, _ time.Time) bool { return meant(p) && (by == nil || p.byTeam) })
	endsNone := len(next) == len(c.pauses)
	for p := range next {
		switch {
		case meant(p) && endsNone:
			return nil, by.Refuse("cannot end the pause of %s, which the server's administrator set", p.job)
		case !meant(p) && r.Job != "" && covers(p.job, r.Job):
			return nil, apierror.Errorf(codes.InvalidArgument, "all of its team's jobs are paused, so %.40q cannot be resumed alone; leave out the job's name", r.Job)
		}
	}
	paused := c.pausedSubjects(by, r.Job)
	for _, job := range meantBy(by, r.Job) {
		if !endsNone {
			c.sayOver(pause{job, by != nil}, next)
		}
	}
	err := c.setPauses(next)
	still := c.pausedSubjects(by, r.Job)
	paused = slices.DeleteFunc(paused, func(subject string) bool { return slices.Contains(still, subject) })
	return &admin.ResumeResponse{Subjects: paused, StillPaused: still}, err
}

// sayOver tells of the end of a pause, which is no resumption while one of the rest holds.
func (c *changes) sayOver(p pause, rest pauses) {
	over := "the pause of " + whom(p.job) + " is over"
	if p.byTeam {
		over = "the team's pause of " + p.job + " is over"
	}
	if until, paused := rest.end(p.job); paused {
		c.say("pause", p.job, over+", but another holds until "+cmp.Or(timestamp(until), "it is resumed"))
	} else {
		c.say("resume", p.job, over)
	}
}

func (c *changes) checkPausable(by *team.Team, job string) error {
	if slices.Contains(c.plan.services, job) {
		job = ""
	}
	return c.check(by, job, 0)
}

func (c *changes) pausedSubjects(of *team.Team, job string) (subjects []string) {
	for _, j := range c.host.attachmentsOf(of) {
		if covers(job, j.name) && j.settings().Paused {
			subjects = append(subjects, j.subject)
		}
	}
	for _, name := range c.plan.services {
		if of.Owns(name) && covers(job, name) && c.host.JobSettings(name).Paused {
			subjects = append(subjects, name)
		}
	}
	return subjects
}

// expirePauses ends those whose time is up, and tries a failed save again.
func (c *changes) expirePauses() {
	next := c.pauses.without(func(_ pause, until time.Time) bool { return !until.IsZero() && !time.Now().Before(until) })
	for p := range c.pauses {
		if _, holds := next[p]; !holds {
			c.sayOver(p, next)
		}
	}
	if len(next) < len(c.pauses) || c.pausesUnsaved {
		_ = c.setPauses(next) // one that is over ends after a restart too
	}
}

// setPauses puts them in force even if they cannot be saved.
func (c *changes) setPauses(p pauses) error {
	c.pauses = p
	c.enforce()
	err := cmp.Or(c.savePauses(false), c.savePauses(true))
	if c.pausesUnsaved = err != nil; err != nil {
		return apierror.Errorf(codes.Unavailable, "the change is in force, but a restart would lose it until it can be saved: %w", err)
	}
	return nil
}

func (c *changes) savePauses(byTeam bool) (err error) {
	saved := map[string]time.Time{}
	for p, until := range c.pauses {
		if p.byTeam == byTeam {
			saved[p.job] = until
		}
	}
	switch text, _ := json.MarshalIndent(saved, "", "  "); { // they are all strings and times
	case c.folder == nil:
	case len(saved) == 0:
		_, err = c.folder.Remove(state.Changes, pauseFiles[byTeam])
	default:
		err = c.folder.Write(state.Changes, pauseFiles[byTeam], append(text, '\n'))
	}
	return err
}

func (c *changes) restorePauses() error {
	if c.folder == nil {
		return nil
	}
	c.pauses = pauses{}
	for byTeam, file := range pauseFiles {
		var saved map[string]time.Time
		found, err := c.folder.Read(state.Changes, file, func(text []byte) error { return json.Unmarshal(text, &saved) })
		if err != nil {
			return err
		}
		if !found {
			continue
		}
		for job, until := range saved {
			c.pauses[pause{job, byTeam}] = until
		}
	}
	c.expirePauses()
	for p := range c.pauses {
		c.host.config.Log.Info(whom(p.job)+" is still paused", "event", "pause")
	}
	return nil
}
