package core

import (
	"iter"
	"slices"

	"google.golang.org/grpc/codes"

	"github.com/phost-project/phost/host/internal/apierror"
	"github.com/phost-project/phost/host/internal/core/policy"
	"github.com/phost-project/phost/host/internal/core/team"
)

// maxTeamChanges bounds the swaps, the limits and the pauses of one team's jobs, so that it leaves room for others.
const maxTeamChanges = 64

// checkRoom is given the jobs that have changes of one kind.
func checkRoom(by *team.Team, changed iter.Seq[string]) error {
	own := 0
	for job := range changed {
		if by.Owns(job) {
			own++
		}
	}
	if by != nil && own >= maxTeamChanges {
		return apierror.Errorf(codes.ResourceExhausted, "team %s has %d such changes, which is the limit; have them put in the server's configuration", by.Name, own)
	}
	return nil
}

// checkSwapSettings keeps a team's policy from taking more of the server than the configuration gives it.
func checkSwapSettings(by *team.Team, settings map[string]string) error {
	for key := range settings {
		if by != nil && policy.IsAllowance(key) {
			return by.Refuse("cannot set a policy's %s, which comes from the server's configuration", key)
		}
	}
	return nil
}

// attachmentsOf returns a team's jobs that take requests, oldest first.
func (h *Host) attachmentsOf(t *team.Team) []*job {
	return slices.DeleteFunc(h.attachments(), func(j *job) bool { return !t.Owns(j.name) })
}
