package live

import (
	"cmp"
	"context"
	"errors"
	"math"
	"net/url"
	"slices"

	"google.golang.org/grpc/codes"

	"github.com/phost-project/phost/host/internal/apierror"
	"github.com/phost-project/phost/host/internal/core/pipeline"
	"github.com/phost-project/phost/host/internal/core/team"
	"github.com/phost-project/phost/host/internal/hook/all"
	"github.com/phost-project/phost/host/internal/record"
	"github.com/phost-project/phost/host/internal/record/explain"
	"github.com/phost-project/phost/internal/badinput"
)

var errNoDecision = apierror.Errorf(codes.NotFound, "the server's records have no decision of that id; they may no longer reach back to it")

// A location is a decision's id, and about its time, which spares a search of the other files. That may be infinite.
type location struct {
	id string
	at float64
}

func parseLocation(query url.Values) (l location, err error) {
	if l.id = query.Get("id"); l.id == "" {
		return l, badinput.Errorf("give id, a decision's, such as scale-9f3a61c2b7-481")
	}
	l.at, err = parseTime(query, "at")
	return l, err
}

// A decision is one with all that came before and after it.
type decision struct {
	*explain.Explanation
	surroundings
	Key string `json:"key"`
	// State is the server's folder, which only its own tokens are told.
	State string `json:"state"`
}

// The surroundings of a decision say how it stood to what ran.
type surroundings struct {
	Mark string `json:"mark"`
	// Was has the value that ran, of each part that the action would change.
	Was     map[string]string          `json:"was"`
	Figures map[string]pipeline.Number `json:"figures"`
}

func (s Server) decision(ctx context.Context, l location) (d decision, err error) {
	paths, err := s.pathsNear(ctx, l.at)
	if err != nil {
		return d, err
	}
	by := team.From(ctx)
	switch d.Explanation, err = explain.Find(ctx, paths, l.id); {
	case err == nil && by.OwnsSubject(d.Subject):
	case err == nil || errors.Is(err, explain.ErrNotFound) || by != nil: // another error may name any job
		return decision{}, errNoDecision
	default:
		return d, err
	}
	err = readFile(d.Record, func(f file) (err error) {
		d.surroundings, err = surroundingsOf(ctx, f, d.Row, d.Account)
		return err
	})
	if err != nil {
		return d, unreadable(err)
	}
	if d.Key, d.State = record.KeyOf(d.Subject), s.State; by != nil {
		d.State, d.Record, d.Policy.Settings = "", "", nil // the administrator's settings may be secret
	}
	return d, nil
}

// pathsNear returns the files that may have a decision of some time, or what came of it.
func (s Server) pathsNear(ctx context.Context, at float64) (paths []string, err error) {
	if math.IsInf(at, 1) {
		return s.paths()
	}
	const earlier, later = 3600, 1000 // an event may come long after its decision
	_, err = s.eachFile(ctx, func(f file) error {
		if f.from <= at+later && f.to >= at-earlier {
			paths = slices.Insert(paths, 0, f.path)
		}
		return nil
	})
	return paths, err
}

func surroundingsOf(ctx context.Context, f file, row int64, a *record.Account) (c surroundings, err error) {
	c = surroundings{Was: map[string]string{}, Figures: map[string]pipeline.Number{}}
	if f.HasTimeline() {
		c.Mark, c.Was, err = f.MarkOf(ctx, row)
	}
	request, unread := f.RequestAt(ctx, row)
	if err = cmp.Or(err, unread); err != nil {
		return c, err
	}
	for _, hook := range all.Hooks(nil) {
		if hook.Op.Name() != a.Hook || !hook.Sound(request) || hook.Check(request, a.Reply) != nil {
			continue
		}
		if hook.Running != nil {
			c.Was = record.Replaced(hook.Running(request), hook.Choices(request, a.Reply))
		}
		if hook.Figures == nil {
			continue
		}
		for _, figure := range hook.Figures(request, a.Reply) {
			if figure.User == "" {
				c.Figures[figure.Name] = pipeline.Number(figure.Value)
			}
		}
	}
	return c, nil
}
