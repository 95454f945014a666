package dynoplus

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"maps"
	"math"
	"slices"
)

const stateFormat = "dyno-plus 1\n"

// Save implements sdk.Saver.
func (p *Policy) Save() ([]byte, error) {
	c := codec{state: []byte(stateFormat)}
	p.transcribe(&c)
	return c.state, nil
}

// Load implements sdk.Saver. It changes nothing unless the whole state is sound.
func (p *Policy) Load(state []byte) error {
	loaded := Policy{Explore: p.Explore, Watch: p.Watch}
	state, ok := bytes.CutPrefix(state, []byte(stateFormat))
	c := codec{state: state, loading: true, broken: !ok}
	if loaded.transcribe(&c); c.broken || len(c.state) > 0 {
		return errors.New("the state is damaged, or in another format")
	}
	*p = loaded
	return nil
}

// transcribe passes all that is kept through a codec, in either direction.
func (p *Policy) transcribe(c *codec) {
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
