package placement

// maxTapedTerms keeps a tape under a megabyte, and its recording well within a deadline. It
// is enough for the largest tree on two devices.
const maxTapedTerms = 1 << 16

// A tape is every sum of an elimination, spelled out. Most steps have a handful of sums, and
// to find their terms takes several loops, each of whose turns is dear in Wasm. A tape is
// one loop. It adds in the order that fill does, so both give the same bits.
type tape struct {
	sums []sum
	// values holds the steps' tables, a subtotal, a zero, and then the costs.
	values                     []float64
	subtotal, zero, own, edges int32 // where those start
}

// A sum offers the total of three values as an entry of a table. The first choice for an
// entry is always taken, and a later one if it is less.
type sum struct {
	a, b, c, entry int32
	choice         uint8 // the position in the operator's domain
}

func (t *tape) play(own, edges []float64, best []uint8) {
	copy(t.values[t.own:], own)
	copy(t.values[t.edges:], edges)
	offer(t.sums, t.values, best)
}

// In Wasm, each turn of a loop costs more for every variable that its function has.
//
//go:noinline
func offer(sums []sum, values []float64, best []uint8) {
	for i := range sums {
		s := &sums[i]
		if total := values[s.a] + values[s.b] + values[s.c]; s.choice == 0 || total < values[s.entry] {
			values[s.entry], best[s.entry] = total, s.choice
		}
	}
}

// record makes later runs play a tape. The elimination must have run.
func (el *elimination) record() {
	size := int32(len(el.tables))
	t := &tape{sums: make([]sum, 0, el.terms/3), subtotal: size, zero: size + 1, own: size + 2, edges: size + 2 + int32(len(el.g.Allowed))}
	t.values = make([]float64, int(t.edges)+len(el.g.Forbidden))
	var terms []int32
	for i := range el.steps {
		s := &el.steps[i]
		for state := range s.states {
			rest := state
			for _, op := range s.scope {
				el.chosen[op], rest = rest%len(el.domains[op]), rest/len(el.domains[op])
			}
			for k := range el.domains[s.op] {
				el.chosen[s.op] = k
				terms = el.appendTerms(terms[:0], t, s)
				t.add(terms, int32(s.table+state), uint8(k))
			}
		}
	}
	el.tape, el.best = t, append(el.best, 0) // for the subtotal
}

// appendTerms lists where a tape has what a step adds up for the chosen devices.
func (el *elimination) appendTerms(terms []int32, t *tape, s *step) []int32 {
	n := el.g.Devices
	device := func(op int) int { return el.domains[op][el.chosen[op]] }
	terms = append(terms, t.own+int32(s.op*n+device(s.op)))
	for _, op := range s.scope {
		for _, i := range s.edges {
			if e := el.g.Edges[i]; e.From == op || e.To == op {
				terms = append(terms, t.edges+int32((i*n+device(e.From))*n+device(e.To)))
			}
		}
	}
	for _, i := range s.earlier {
		terms = append(terms, int32(el.entry(&el.steps[i])))
	}
	return terms
}

// add appends a sum of any number of terms, which it overwrites.
func (t *tape) add(terms []int32, entry int32, choice uint8) {
	for ; len(terms) > 3; terms = terms[2:] {
		t.sums = append(t.sums, sum{terms[0], terms[1], terms[2], t.subtotal, 0})
		terms[2] = t.subtotal
	}
	last := [3]int32{t.zero, t.zero, t.zero}
	copy(last[:], terms)
	t.sums = append(t.sums, sum{last[0], last[1], last[2], entry, choice})
}
