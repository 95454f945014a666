package client

import (
	"slices"
	"sync"

	"google.golang.org/protobuf/proto"

	"github.com/phost-project/phost/abi/engine"
)

// How much a job remembers. Past these, the plan that was used longest ago goes.
const (
	keptPlans     = 256
	keptPlanBytes = 8 << 20 // as encoded
)

// plans are the shapes that a job's plan ids stand for.
type plans struct {
	mu    sync.Mutex
	list  []plan // the latest used is last
	bytes int
}

type plan struct {
	id    string
	shape *engine.PlaceQuery // never changed
	bytes int
}

// remember notes that the host gave an id to a query's plan.
func (p *plans) remember(id string, query *engine.PlaceQuery) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if id == "" || p.use(id) != nil || len(query.GetOperators()) == 0 {
		return
	}
	shape := proto.CloneOf(&engine.PlaceQuery{Devices: query.Devices, Operators: query.Operators, Edges: query.Edges})
	// Seconds belong to one batch. A query by id asks for the model's.
	for _, op := range shape.Operators {
		op.Seconds = nil
	}
	for _, e := range shape.Edges {
		e.Seconds = nil
	}
	size := proto.Size(shape)
	p.list, p.bytes = append(p.list, plan{id, shape, size}), p.bytes+size
	for len(p.list) > keptPlans || p.bytes > keptPlanBytes && len(p.list) > 1 {
		p.bytes -= p.list[0].bytes
		p.list = slices.Delete(p.list, 0, 1)
	}
}

// recall returns nil for an unknown id.
func (p *plans) recall(id string) *engine.PlaceQuery {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.use(id)
}

func (p *plans) use(id string) *engine.PlaceQuery {
	for i, known := range slices.Backward(p.list) {
		if known.id == id {
			p.list = append(slices.Delete(p.list, i, i+1), known)
			return known.shape
		}
	}
	return nil
}
