package cluster

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"
)

const maxEvents = 10_000

// An event is the loss or the arrival of a node, by its number from 1.
type event struct {
	At   *time.Duration `toml:"at"`
	Lose *int           `toml:"lose"`
	Join *int           `toml:"join"`
}

func (e event) node() int { return *cmp.Or(e.Lose, e.Join) - 1 }

// planEvents puts the events in order. A node whose first is an arrival starts absent.
func (c *Cluster) planEvents() error {
	if len(c.Events) > maxEvents {
		return fmt.Errorf("there are %d events; the limit is %d", len(c.Events), maxEvents)
	}
	for i, e := range c.Events {
		if e.At == nil || (e.Lose == nil) == (e.Join == nil) {
			return fmt.Errorf(`event %d: it needs a time, such as at = "1h", and a node's number as either lose or join`, i+1)
		}
		if err := cmp.Or(within("at", *e.At, time.Second, math.MaxInt64), within("the node", e.node()+1, 1, len(c.nodes))); err != nil {
			return fmt.Errorf("event %d: %w", i+1, err)
		}
	}
	slices.SortStableFunc(c.Events, func(a, b event) int { return cmp.Compare(*a.At, *b.At) })
	for _, e := range slices.Backward(c.Events) {
		c.nodes[e.node()].absent = e.Join != nil
	}
	nodes := slices.Clone(c.nodes)
	alive := func() bool { return slices.ContainsFunc(nodes, func(m machine) bool { return !m.absent }) }
	if !alive() {
		return fmt.Errorf("every node joins later; keep one from the start")
	}
	for _, e := range c.Events {
		n := &nodes[e.node()]
		switch {
		case n.absent && e.Lose != nil:
			return fmt.Errorf("node %d is lost at %v, but is gone already", *e.Lose, *e.At)
		case !n.absent && e.Join != nil:
			return fmt.Errorf("node %d joins at %v, but is there already", *e.Join, *e.At)
		}
		if n.absent = !n.absent; !alive() {
			return fmt.Errorf("no node is left at %v; keep one", *e.At)
		}
	}
	return nil
}

// undergo lets the events that are due happen. A lost node's tasks have none until they
// are given one. What was in their queues is kept, as if it were replayed.
func (s *simulation) undergo() {
	for len(s.events) > 0 && s.events[0].At.Seconds() <= float64(s.now) {
		e := s.events[0]
		s.events, s.nodes[e.node()].absent = s.events[1:], e.Lose != nil
		for i := range s.tasks {
			if t := &s.tasks[i]; t.node == e.node() && e.Lose != nil {
				t.starts = never
			}
		}
		s.price()
	}
}
