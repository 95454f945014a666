package live

import (
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/phost-project/phost/host/internal/core/team"
	"github.com/phost-project/phost/host/internal/record"
)

// forgetAfter is how long a team's cache outlasts its last viewer.
const forgetAfter = 5 * time.Minute

// caches are one cache for each team that is looking, and one for the server's own tokens. They
// divide the time equally, so that no team gets another's answers, waits for it or uses up its share.
type caches struct {
	freshFor, restFactor time.Duration

	mu     sync.Mutex
	byTeam map[string]*cache
}

func newCaches(freshFor, restFactor time.Duration) *caches {
	return &caches{freshFor: freshFor, restFactor: restFactor, byTeam: map[string]*cache{}}
}

func (cs *caches) of(t *team.Team) *cache {
	key := ""
	if t != nil {
		key = fmt.Sprintf("%q", *t) // with its patterns, so that a job that it loses goes from its answers at once
	}
	cs.mu.Lock()
	defer cs.mu.Unlock()
	maps.DeleteFunc(cs.byTeam, func(_ string, c *cache) bool { return time.Since(c.asked) > forgetAfter })
	c := cs.byTeam[key]
	if c == nil {
		c = newCache(cs.freshFor, cs.restFactor)
		cs.byTeam[key] = c
	}
	c.asked = time.Now()
	c.others.Store(int64(len(cs.byTeam) - 1))
	return c
}

// concerns reports whether an event is a team's to see.
func concerns(t *team.Team, e record.Event) bool {
	switch {
	case e.Kind == "refusal" || e.Kind == "reload": // which may name any job
		return t == nil
	case e.Key() == "" && (e.Kind == "swap" || e.Kind == "withdrawal"): // which give the policy's settings, and those may be secret
		return t == nil
	}
	return e.Key() == "" || t.OwnsSubject(e.Key())
}
