package dynoplus

import (
	"cmp"
	"encoding/binary"
	"errors"
	"maps"
	"math"
	"slices"
)

// The second format is the first, followed by regressions. A state without any keeps to the first.
const (
	firstFormat  = "dyno-plus 1\n"
	secondFormat = "dyno-plus 2\n"
)

// Save implements sdk.Saver.
func (p *Policy) Save() ([]byte, error) {
	format := firstFormat
	if len(p.memory.regressions) > 0 {
		format = secondFormat
	}
	c := codec{state: []byte(format)}
	p.transcribe(&c, format)
	return c.state, nil
}

// Load implements sdk.Saver. It changes nothing unless the whole state is sound.
func (p *Policy) Load(state []byte) error {
	loaded := Policy{Explore: p.Explore, Watch: p.Watch}
	format := string(state[:min(len(state), len(firstFormat))])
	c := codec{state: state[len(format):], loading: true, broken: format != firstFormat && format != secondFormat}
	if loaded.transcribe(&c, format); c.broken || len(c.state) > 0 {
		return errors.New("the state is damaged, or in another format")
	}
	*p = loaded
	return nil
}

// transcribe passes all that is kept through a codec, in either direction.
func (p *Policy) transcribe(c *codec, format string) {
	m := &p.memory
	c.numbers(&p.purse.owedSeconds, &p.purse.usualSeconds, &p.purse.batches, &p.trial.bestSeconds, &p.trial.likelySeconds)
	c.numbers(&m.batches, &m.lastSeconds, &m.noise.sum, &m.noise.weight)
	whole(c, &p.trial.sequence)
	whole(c, &p.trial.purpose)
	list(c, &m.devices, func(at **device) {
		d := cmp.Or(*at, new(device))
		*at = d
		c.text(&d.name)
		c.numbers(&d.factor, &d.doubt, &d.fastest, &d.before, &d.changedAt, &d.slower, &d.faster, &d.testedAt, &d.coreMHz, &d.memoryMHz, &d.idleSeconds)
	})
	names := slices.SortedFunc(maps.Keys(m.sites), func(a, b siteName) int {
		return cmp.Or(cmp.Compare(a.input, b.input), cmp.Compare(a.operator, b.operator), cmp.Compare(a.kind, b.kind))
	})
	if m.sites == nil {
		m.sites = map[siteName]*site{}
	}
	list(c, &names, func(name *siteName) {
		c.text(&name.input)
		c.text(&name.operator)
		c.text(&name.kind)
		list(c, &m.site(*name).curves, func(at **curve) {
			*at = cmp.Or(*at, new(curve))
			(*at).transcribe(c)
		})
	})
	if format == secondFormat {
		list(c, &m.regressions, func(at **regression) {
			*at = cmp.Or(*at, new(regression))
			(*at).transcribe(c)
		})
	}
}

func (g *regression) transcribe(c *codec) {
	whole(c, &g.key)
	below(c, mostTerms+1, &g.operators, &g.edges, &g.devices)
	c.numbers(&g.level, &g.noise.sum, &g.noise.weight, &g.batches, &g.changedAt, &g.misfit, &g.unfitted)
	list(c, &g.choices, func(k *choice) {
		below(c, g.devices, &k.low, &k.high)
		if k.isOperator() {
			below(c, g.operators, &k.site)
		} else {
			below(c, g.edges, &k.site)
		}
		c.numbers(&k.runs)
	})
	list(c, &g.terms, func(x *float64) { c.numbers(x) })
	list(c, (*[]float64)(&g.root), func(x *float64) { c.numbers(x) })
	list(c, &g.samples, func(s *sample) {
		list(c, &s.choices, func(i *int) { below(c, len(g.choices), i) })
		whole(c, &s.octave)
		whole(c, &s.age)
		below(c, 2, &s.outdated)
		c.numbers(&s.first, &s.weight, &s.size, &s.seconds, &s.quick, &s.slow, &s.at, &s.noise.sum, &s.noise.weight, &s.slower, &s.faster)
		c.broken = c.broken || !slices.IsSorted(s.choices)
	})
	c.broken = c.broken || len(g.terms) > g.size() || len(g.root) != triangleSize(len(g.terms))
	g.exponentiate()
}

func (k *curve) transcribe(c *codec) {
	whole(c, &k.from)
	whole(c, &k.to)
	c.numbers(&k.ranAt, &k.company, &k.runs, &k.splits, &k.held, &k.noise.sum, &k.noise.weight)
	list(c, &k.bins, func(b *bin) {
		whole(c, &b.octave)
		c.numbers(&b.size, &b.seconds, &b.weight, &b.at)
	})
}

// A codec appends values to a state or, if loading, takes them off its front.
type codec struct {
	state           []byte
	loading, broken bool
}

func whole[T ~int | ~int32 | ~uint64](c *codec, n *T) {
	if !c.loading {
		c.state = binary.AppendUvarint(c.state, uint64(*n))
		return
	}
	value, length := binary.Uvarint(c.state)
	if c.broken = c.broken || length <= 0; !c.broken {
		*n, c.state = T(value), c.state[length:]
	}
}

// below passes indices, which must be under a limit.
func below(c *codec, limit int, all ...*int) {
	for _, n := range all {
		whole(c, n)
		c.broken = c.broken || *n < 0 || *n >= limit
	}
}

func (c *codec) numbers(all ...*float64) {
	for _, x := range all {
		bits := math.Float64bits(*x)
		whole(c, &bits)
		*x = math.Float64frombits(bits)
		c.broken = c.broken || math.IsNaN(*x)
	}
}

// length passes that of something whose items take a byte or more each.
func (c *codec) length(n int) int {
	whole(c, &n)
	if c.broken = c.broken || c.loading && (n < 0 || n > len(c.state)); c.loading && c.broken {
		return 0
	}
	return n
}

func (c *codec) text(s *string) {
	if n := c.length(len(*s)); c.loading {
		*s, c.state = string(c.state[:n]), c.state[n:]
	} else {
		c.state = append(c.state, *s...)
	}
}

func list[T any](c *codec, items *[]T, each func(*T)) {
	if n := c.length(len(*items)); c.loading {
		*items = make([]T, n)
	}
	for i := range *items {
		each(&(*items)[i])
	}
}
