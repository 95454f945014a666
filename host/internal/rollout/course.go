package rollout

import (
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/phost-project/phost/abi/engine"
	"github.com/phost-project/phost/host/internal/pipeline"
	"github.com/phost-project/phost/host/internal/supervise"
)

// A Sample points to how a job ran at one time.
type Sample[S any] interface {
	comparable
	// ChangedSince reports whether the job was rescaled, or a task moved. Before may be nil.
	ChangedSince(before S) bool
}

// A Course is what the scale and schedule hooks remember of a job between requests, to pace
// its changes and to tell an engine's retries. The zero value has seen nothing. It is not
// safe for concurrent use, but a copy is a snapshot.
type Course[S Sample[S]] struct {
	Pace
	Latest S          // reported, or nil
	Seen   S          // reported or asked about, or nil
	Last   *Answer[S] // or nil

	reported pipeline.Key
}

// An Answer is a decision that was given. Nobody changes it afterwards.
type Answer[S any] struct {
	Key      pipeline.Key // of the question
	After    S            // the report that it followed
	Decision pipeline.Decision
	Response *engine.DecideResponse
}

// Repeats reports whether a key is that of the latest report.
func (c *Course[S]) Repeats(key pipeline.Key) bool {
	var none S
	return c.Latest != none && key == c.reported
}

// Report takes a new report, and returns its time as one that never goes back.
func (c *Course[S]) Report(s S, key pipeline.Key, now time.Duration) time.Duration {
	now = c.forward(now)
	c.observe(s.ChangedSince(c.Seen))
	c.Latest, c.Seen, c.reported = s, s, key
	return now
}

// Ask is Report for a question, whose sample is nil unless it brought its own.
func (c *Course[S]) Ask(s S, now time.Duration) time.Duration {
	now = c.forward(now)
	var none S
	if s != none {
		if s.ChangedSince(c.Seen) {
			c.observe(true)
		}
		c.Seen = s
	}
	return now
}

// Again returns a copy of the last answer if a question repeats the last one, with no
// report and no change of mode since, and otherwise nil.
func (c *Course[S]) Again(key pipeline.Key, t Terms) *engine.DecideResponse {
	if a := c.Last; a != nil && a.Key == key && a.After == c.Latest && a.Response.Observing != t.Acting {
		return proto.CloneOf(a.Response)
	}
	return nil
}

// Credit returns the decision that the latest report follows, or 0, and who chose what it
// shows. Followed says whether the job runs as an answer told it to.
func (c *Course[S]) Credit(followed func(*Answer[S]) bool) (sequence uint64, chosenBy string) {
	switch a := c.Last; {
	case a == nil:
		return 0, supervise.Engine
	case a.Response.Observing || !followed(a):
		return a.Decision.Sequence, supervise.Engine
	default:
		return a.Decision.Sequence, a.Decision.ChosenBy
	}
}
