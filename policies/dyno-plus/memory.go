package dynoplus

import (
	"maps"
	"slices"

	"github.com/phost-project/phost/sdk"
)

const (
	// firstNoise is the variance of a time until some have been seen.
	firstNoise = 0.06
	// Past keptSites, those of other plans are forgotten; past keptDevices, everything.
	keptSites   = 5000
	keptDevices = 256
	keptViews   = 8
)

// A memory is what has been learned from the batches that ran. It goes by names, so it
// holds when the plan changes.
type memory struct {
	batches, lastSeconds float64
	noise                spread // over all curves
	devices              []*device
	sites                map[siteName]*site
	regressions          []*regression // the latest used is last

	views   []*view
	reading reading
}

// A siteName is that of an operator, or of its input from another.
type siteName struct{ input, operator, kind string }

// A site is an operator or an edge, with a curve for each way in which it has run.
type site struct{ curves []*curve }

func (s *site) curve(from, to int32) *curve {
	for _, c := range s.curves {
		if c.from == from && c.to == to {
			return c
		}
	}
	c := &curve{from: from, to: to}
	s.curves = append(s.curves, c)
	return c
}

// A view is the memory by a plan's indices.
type view struct {
	*sdk.Plan
	operators, edges []*site
	devices          []*device
	ids              []int32 // of the devices, in the memory
	inputs           [][]int // each operator's edges

	key      uint64
	tooLarge bool        // for a regression
	admitted *regression // has a choice for all that the plan allows
}

func (m *memory) viewOf(plan *sdk.Plan) *view {
	if i := slices.IndexFunc(m.views, func(v *view) bool { return v.Plan == plan }); i >= 0 {
		return m.views[i]
	}
	if m.sites == nil || len(m.devices) > keptDevices {
		*m = memory{sites: make(map[siteName]*site, len(plan.Operators)+len(plan.Edges))}
	}
	v := &view{Plan: plan, inputs: make([][]int, len(plan.Operators)), tooLarge: len(plan.Operators)+len(plan.Edges) > mostTerms}
	if !v.tooLarge {
		v.key = keyOf(plan)
	}
	for _, d := range plan.Devices {
		id := slices.IndexFunc(m.devices, func(known *device) bool { return known.name == d.Name })
		if id < 0 {
			id, m.devices = len(m.devices), append(m.devices, newDevice(d.Name))
		}
		v.devices, v.ids = append(v.devices, m.devices[id]), append(v.ids, int32(id))
	}
	for _, op := range plan.Operators {
		v.operators = append(v.operators, m.site(siteName{"", op.Name, op.Kind}))
	}
	for i, e := range plan.Edges {
		to := plan.Operators[e.To]
		v.edges = append(v.edges, m.site(siteName{plan.Operators[e.From].Name, to.Name, to.Kind}))
		v.inputs[e.To] = append(v.inputs[e.To], i)
	}
	if len(m.sites) > keptSites+len(v.operators)+len(v.edges) {
		m.keepOnly(v)
	}
	m.views = append(m.views[max(0, len(m.views)+1-keptViews):], v)
	return v
}

func (m *memory) site(name siteName) *site {
	s := m.sites[name]
	if s == nil {
		s = new(site)
		m.sites[name] = s
	}
	return s
}

func (m *memory) keepOnly(v *view) {
	used := map[*site]bool{}
	for _, s := range slices.Concat(v.operators, v.edges) {
		used[s] = true
	}
	maps.DeleteFunc(m.sites, func(_ siteName, s *site) bool { return !used[s] })
	m.views = nil
}

func (m *memory) fit(c *curve, size float64) fit {
	return c.at(size, m.batches, m.noise.variance(firstNoise))
}

func (v *view) readClocks(r *sdk.PlaceRequest) {
	for i := range min(len(r.CoreMHz), len(r.MemoryMHz)) {
		d := v.devices[i]
		d.readClock(&d.coreMHz, r.CoreMHz[i])
		d.readClock(&d.memoryMHz, r.MemoryMHz[i])
	}
}

func (v *view) allows(op, device int) bool {
	allowed := v.Operators[op].Allowed
	return allowed == nil || allowed[device]
}

func (v *view) isCPU(device int) bool { return v.Devices[device].Kind == sdk.CPU }
