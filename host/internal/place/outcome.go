package place

import (
	"fmt"
	"math"
	"slices"

	"github.com/phost-project/phost/abi"
	"github.com/phost-project/phost/abi/engine"
	"github.com/phost-project/phost/internal/badinput"
	"github.com/phost-project/phost/internal/placement"
)

func (p *plan) parseReport(report *engine.PlaceReport) (*abi.PlaceOutcome, error) {
	const unreported = math.MaxUint32
	o := &abi.PlaceOutcome{
		ShapeId: p.id, Rows: report.Rows,
		Devices:         slices.Repeat([]uint32{unreported}, p.graph.Operators),
		OperatorSeconds: unknown(p.graph.Operators),
		EdgeSeconds:     unknown(len(p.graph.Edges)),
	}
	err := checkRows(report.Rows)
	if err != nil {
		return nil, err
	}
	if o.LatencySeconds, err = measured(report.LatencySeconds); err != nil {
		return nil, fmt.Errorf("latency_seconds: %w", err)
	}
	for _, run := range report.Operators {
		op, err := p.operators.find(run.GetName())
		if err != nil {
			return nil, err
		}
		if o.Devices[op] != unreported {
			return nil, badinput.Errorf("the report has operator %q twice", run.Name)
		}
		device, err := p.devices.find(run.Device)
		if err == nil {
			o.Devices[op] = uint32(device)
			o.OperatorSeconds[op], err = measured(run.Seconds)
		}
		if err != nil {
			return nil, fmt.Errorf("operator %q: %w", run.Name, err)
		}
	}
	if op := slices.Index(o.Devices, unreported); op >= 0 {
		return nil, badinput.Errorf("the report leaves out operator %q; say where each one ran", p.operators.list[op])
	}
	for _, run := range report.Edges {
		if err := p.addTransfer(o, run); err != nil {
			return nil, fmt.Errorf("edge from %.40q to %.40q: %w", run.GetFrom(), run.GetTo(), err)
		}
	}
	return o, nil
}

// addTransfer sums the times of edges that have the same ends into the first.
func (p *plan) addTransfer(o *abi.PlaceOutcome, run *engine.EdgeRun) error {
	from, to, err := p.operators.findPair(run.GetFrom(), run.GetTo())
	if err != nil {
		return err
	}
	edge, ok := p.edges[placement.Edge{From: from, To: to}]
	if !ok {
		return badinput.Errorf("the plan has no such edge")
	}
	if math.IsNaN(o.EdgeSeconds[edge]) {
		o.EdgeSeconds[edge] = 0
	}
	o.EdgeSeconds[edge] += run.Seconds
	return checkSeconds(run.Seconds)
}

func measured(seconds *float64) (float64, error) {
	if seconds == nil {
		return math.NaN(), nil
	}
	return *seconds, checkSeconds(*seconds)
}
