package autoscale

import (
	"fmt"
	"slices"

	"github.com/phost-project/phost/host/internal/core/rollout"
)

// pin marks the operators that the user has excluded, or has given equal bounds in the engine. Bounds of one
// task are no pin, since that is how the engine starts. Nor are those that the loop has itself reached.
func (o *Observation) pin(excluded []string, reached Plan) {
	for i, op := range o.Operators {
		switch b := o.Requested[op.Name]; {
		case op.isAmong(excluded):
			o.Operators[i].Pinned = "is excluded"
		case b.Lower == b.Upper && b.Upper > 1 && reached[op.Name] != b.Upper:
			o.Operators[i].Pinned = fmt.Sprintf("has been given a lower and an upper bound of %d", b.Upper)
		}
	}
}

func (op Operator) isAmong(patterns []string) bool {
	return rollout.Match(patterns, op.Name) >= 0 || slices.Contains(patterns, op.ID)
}

// pinNotes say which operators keep their parallelism, and which settings match none.
func (o *Observation) pinNotes(job rollout.JobSettings) (notes []string) {
	const keeps = ", so it keeps its parallelism, as do the operators that are tied to it"
	for _, op := range o.Operators {
		if op.Pinned != "" {
			notes = append(notes, op.Name+" "+op.Pinned+keeps)
		} else if op.Note != "" {
			notes = append(notes, op.Name+" "+op.Note)
		}
	}
	const unmatched = "%s is %q, and no vertex has that name or id; `phost status` shows their names"
	for _, v := range job.Vertices {
		if !slices.ContainsFunc(o.Operators, func(op Operator) bool { return v.Fits(op.Name, op.ID) }) {
			notes = append(notes, fmt.Sprintf(unmatched, "vertex_parallelism", v.Pattern))
		}
	}
	for _, pattern := range job.ExcludedVertices {
		if !slices.ContainsFunc(o.Operators, func(op Operator) bool { return op.isAmong([]string{pattern}) }) {
			notes = append(notes, fmt.Sprintf(unmatched, "exclude_vertex", pattern))
		}
	}
	return notes
}
