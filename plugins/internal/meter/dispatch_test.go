package meter_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/phost-project/phost/plugins/internal/meter"
	w "github.com/phost-project/phost/plugins/internal/wasmtest"
)

// dispatch opens a loop and some blocks, and goes to the label that local 0 picks from a table.
func dispatch(arms int, table ...int) string {
	var labels []string
	for _, label := range table {
		labels = append(labels, w.Uint(label))
	}
	last := len(labels) - 1
	return w.Loop + strings.Repeat(w.Block, arms) + w.LocalGet.At(0) + "\x0e" + w.Vector(labels[:last]...) + labels[last]
}

func goTo(local int, pc int32, depth int) string {
	return w.Const(pc) + w.LocalSet.At(local) + w.Br.At(depth)
}

// gotos writes a dispatch whose arms jump about at random, so many times.
func (g *generator) gotos(counter int, statements func() string) string {
	arms, table := 1+g.IntN(5), make([]int, 1+g.IntN(2)*128+g.IntN(6)) // -1 is 127, if its sign is missed
	for i := range table {
		table[i] = g.IntN(arms)
	}
	code := w.Const(1+g.Int32N(3)) + w.LocalSet.At(counter) + g.below(7) + w.LocalSet.At(0) + dispatch(arms, table...)
	outer := g.labels
	defer func() { g.labels = outer }()
	for open := arms - 1; open >= 0; open-- {
		g.labels = slices.Concat(outer, make([]bool, 1+open))
		count := w.LocalGet.At(counter) + w.Const(1) + w.Sub + w.LocalSet.At(counter)
		jump := goTo(g.IntN(5)/4, g.Int32N(8)-1, open+2) // at times it sets another local
		code += w.End + w.GlobalGet.At(0) + w.Const(3) + w.Mul + w.Const(int32(open)) + w.Add + w.GlobalSet.At(0)
		if open == arms/2 {
			code += statements()
		}
		code += g.below(3) + w.If + w.LocalGet.At(counter) + w.If + count + jump + w.End + w.End
	}
	return code + w.End
}

func loadWithLocal(t *testing.T, code string) *machine {
	t.Helper()
	module := program(code)
	module.Funcs[0].Locals = w.I32
	return loadMetered(t, module.Bytes())
}

func TestADispatchPaysOnlyToGoBack(t *testing.T) {
	three, nops := dispatch(3, 0, 1, 2)+w.End, strings.Repeat("\x01", 200)
	for name, c := range map[string]struct {
		code string
		want uint64
	}{
		"no jump":           {three + w.End + w.End + w.End, 1},
		"forward":           {three + goTo(0, 2, 2) + w.End + w.Unreachable + w.End + w.End, 1},
		"past the table":    {three + goTo(0, 99, 2) + w.End + w.Unreachable + w.End + w.End, 1},
		"forward, and back": {three + goTo(0, 2, 2) + w.End + w.Return + w.End + goTo(0, 1, 0) + w.End, 2},
		"a long way round":  {three + nops + goTo(0, 2, 2) + w.End + w.Unreachable + w.End + nops + w.End, 2},
	} {
		m := loadWithLocal(t, c.code)
		if _, err := m.call("main", 1000); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if got := 1000 - m.global(meter.FuelGlobal).Get(); got != c.want {
			t.Errorf("%s: burnt %d units, want %d", name, got, c.want)
		}
	}
}

func TestEveryWayRoundADispatchPays(t *testing.T) {
	one := dispatch(1, 0) + w.End
	for name, code := range map[string]string{
		"its own table":           dispatch(1, 1) + w.End,
		"no blocks":               dispatch(0, 0),
		"br":                      one + w.Br.At(0),
		"br_if":                   one + w.Const(1) + w.BrIf.At(0),
		"another table":           one + w.Const(0) + "\x0e\x02\x00\x01\x00",
		"a goto":                  one + goTo(0, 0, 0),
		"a goto from a new block": one + w.Block + goTo(0, 0, 1) + w.End,
		"a goto to the loop":      dispatch(1, 0, 1) + w.End + goTo(0, 1, 0),
	} {
		if _, err := loadWithLocal(t, code+w.End).call("main", 1000); !errors.Is(err, meter.ErrOverrun) {
			t.Errorf("%s: got %v, want an overrun", name, err)
		}
	}
}
