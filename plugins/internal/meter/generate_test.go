package meter_test

import (
	"math/rand/v2"
	"strings"

	w "github.com/phost-project/phost/plugins/internal/wasmtest"
)

// A generator writes random valid programs that halt: loops count down, and a
// function calls only those before it. Function 0 is imported, and the rest take
// an i32 and return from none to two.
type generator struct {
	*rand.Rand
	funcs  []w.Func
	labels []bool // for each open block, whether a bare branch may target it
	loops  int
}

const (
	generatedFuncs   = 7
	generatedGlobals = 3
	maxLoopNesting   = 2
	counterLocal     = 2 // and one more for each level of nesting
)

func generate(seed uint64) []byte {
	g := generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	g.funcs = []w.Func{{From: "test", Name: "mix", Params: w.I32, Results: w.I32}}
	for len(g.funcs) < generatedFuncs {
		g.funcs = append(g.funcs, g.function(g.IntN(3)))
	}
	main := w.Func{Name: "main", Params: w.I32, Results: w.I32, Code: w.LocalGet.At(0)}
	for i := range g.funcs {
		main.Code = w.Const(int32(i)) + g.call(i) + main.Code + w.Xor
	}
	for i := range generatedGlobals {
		main.Code += w.GlobalGet.At(i) + w.Add
	}
	start := w.Func{Code: w.Const(5) + w.Call.At(0) + w.GlobalSet.At(0)}

	// Slot i of the table holds function i, by way of each form of segment.
	at := func(i int32) string { return w.Const(i) + w.End }
	ref := func(i int) string { return w.RefFunc.At(i) + w.End }
	counter := w.I32 + "\x01" + at(1)
	return w.Module{
		Funcs:    append(g.funcs, main, start),
		Tables:   []string{w.Funcref + "\x00" + w.Uint(generatedFuncs)},
		Memories: []string{"\x01\x01\x03"},
		Globals:  []string{counter, counter, counter, w.Funcref + "\x00" + ref(6)},
		Exports:  []string{w.ExportMemory},
		Start:    w.Uint(generatedFuncs + 1),
		Elements: []string{
			"\x00" + at(0) + w.Vector(w.Uint(0), w.Uint(1), w.Uint(2)),
			"\x01\x00" + w.Vector(w.Uint(1)),
			"\x02\x00" + at(3) + "\x00" + w.Vector(w.Uint(3)),
			"\x03\x00" + w.Vector(w.Uint(2)),
			"\x04" + at(4) + w.Vector(ref(4)),
			"\x05" + w.Funcref + w.Vector(ref(2), w.NullFunc+w.End),
			"\x06\x00" + at(5) + w.Funcref + w.Vector(ref(5), ref(6)),
			"\x07" + w.Funcref + w.Vector(ref(3)),
		},
		Data: []string{"\x01" + w.Sized(g.noise(64)), "\x00" + at(16) + w.Sized(g.noise(200)), "\x02\x00" + at(300) + w.Sized(g.noise(9))},
	}.Bytes()
}

func (g *generator) function(results int) w.Func {
	return w.Func{
		Params:  w.I32,
		Results: strings.Repeat(w.I32, results),
		Locals:  strings.Repeat(w.I32, 1+maxLoopNesting),
		Code:    g.statements(3, results) + g.values(results),
	}
}

// noise favours the bytes of the instructions that the meter acts on, which is
// what would expose an immediate that it mistook for code.
func (g *generator) noise(n int) string {
	const loaded = "\x02\x03\x0b\x0f\x10\x23\x40\xd2\xfc\x00\x01\xff"
	b := make([]byte, n)
	for i := range b {
		b[i] = loaded[g.IntN(len(loaded))]
	}
	return string(b)
}

func (g *generator) oneOf(choices ...func() string) string { return choices[g.IntN(len(choices))]() }

func (g *generator) below(mask int32) string { return g.value(1) + w.Const(mask) + w.And }

func (g *generator) values(n int) (code string) {
	for range n {
		code += g.value(2)
	}
	return code
}

// call takes an argument from the stack and leaves one i32.
func (g *generator) call(callee int) string {
	code := w.Call.At(callee)
	if g.IntN(2) == 0 {
		code = w.Const(int32(callee)) + "\x11" + w.Uint(callee) + "\x80\x80\x80\x80\x00" // padded, as LLVM does
	}
	return code + [...]string{w.Const(1), "", w.Sub}[len(g.funcs[callee].Results)]
}

func (g *generator) value(depth int) string {
	if depth == 0 {
		return g.oneOf(
			func() string { return w.Const(g.Int32() >> g.IntN(32)) },
			func() string { return w.LocalGet.At(g.IntN(2)) },
			func() string { return w.GlobalGet.At(g.IntN(generatedGlobals)) },
		)
	}
	v := func() string { return g.value(depth - 1) }
	address := func() string { return v() + w.Const(0xff) + w.And }
	vector := func() string { return "\xfd\x0c" + g.noise(16) }
	const lanes, lane3 = "\x10\x03\x0b\x0f\x02\x1f\x00\x01\x10\x03\x0b\x0f\x02\x11\x04\x05", "\xfd\x1b\x03"
	return g.oneOf(v,
		func() string { return v() + v() + [...]string{w.Add, w.Sub, w.Mul, w.Xor}[g.IntN(4)] },
		func() string { return v() + g.call(g.IntN(len(g.funcs))) },
		func() string { return address() + "\x28\x02" + w.Uint(g.IntN(300)) },
		func() string { return v() + "\x04" + w.I32 + v() + w.Else + v() + w.End },
		func() string { return v() + "\x03" + w.Uint(0) + v() + w.Add + w.End }, // a loop with a parameter
		func() string { return v() + v() + v() + "\x1c\x01" + w.I32 },
		func() string { return w.Const64(g.Int64()) + "\x44" + g.noise(8) + "\xbd\x7c\xa7" },
		func() string { return "\x43" + g.noise(4) + "\xfc\x00" },
		func() string { return w.Const(g.Int32N(2)) + w.MemoryGrow },
		func() string { return vector() + vector() + "\xfd\x0d" + lanes + lane3 },
		func() string { return address() + "\xfd\x00\x03\x10" + v() + "\xfd\x11\xfd\xae\x01" + lane3 },
		func() string { return address() + vector() + "\xfd\x56\x02\x0b\x03" + lane3 },
	)
}

func (g *generator) statements(depth, results int) (code string) {
	for range 1 + g.IntN(3) {
		code += g.statement(depth, results)
	}
	return code
}

func (g *generator) statement(depth, results int) string {
	nested := func(isTarget bool) string {
		g.labels = append(g.labels, isTarget)
		defer func() { g.labels = g.labels[:len(g.labels)-1] }()
		return g.statements(depth-1, results)
	}
	if depth > 0 && g.IntN(3) > 0 {
		return g.oneOf(
			func() string { return w.Block + nested(true) + w.End },
			func() string { return g.below(1) + w.If + nested(true) + w.Else + nested(true) + w.End },
			func() string {
				if g.loops == maxLoopNesting {
					return ""
				}
				counter := counterLocal + g.loops
				g.loops++
				defer func() { g.loops-- }()
				if g.IntN(2) == 0 {
					return g.gotos(counter, func() string { return g.statements(depth-1, results) })
				}
				return w.Const(1+g.Int32N(3)) + w.LocalSet.At(counter) + w.Loop + nested(false) +
					w.LocalGet.At(counter) + w.Const(1) + w.Sub + w.LocalTee.At(counter) + w.BrIf.At(0) + w.End
			},
		)
	}
	// target is a label, seen from inside one more block, that takes no values.
	target := func() int {
		if i := g.IntN(len(g.labels) + 1); i > 0 && g.labels[len(g.labels)-i] {
			return i
		}
		return 0
	}
	sometimes := func(code string) string { return g.below(3) + w.Eqz + w.If + code + w.End }
	outermost := len(g.labels) + 1
	slot := 1 + g.IntN(generatedFuncs-1)
	return g.oneOf(
		func() string { return g.value(2) + w.LocalSet.At(g.IntN(2)) },
		func() string { return g.value(2) + w.GlobalSet.At(g.IntN(generatedGlobals)) },
		func() string { return g.below(0xff) + g.value(2) + w.Store },
		func() string { return g.below(0xff) + g.value(1) + g.below(0x7f) + w.MemoryFill },
		func() string { return g.below(0x1ff) + g.below(0xff) + g.below(0x7fff) + w.MemoryCopy },
		func() string { return g.below(0xff) + g.below(31) + g.below(31) + "\xfc\x08\x00\x00" },
		func() string { return w.Const(int32(slot)) + w.RefFunc.At(slot) + w.Const(1) + w.TableFill },
		func() string { return w.Const(6) + w.GlobalGet.At(generatedGlobals) + "\x26\x00" },
		func() string { return w.Const(1) + w.Const(0) + w.Const(1) + "\xfc\x0c\x01\x00" },
		func() string { return w.Const(2) + w.Const(0) + w.Const(1) + "\xfc\x0c\x05\x00" },
		func() string { return w.Const(0) + w.Const(0) + g.below(3) + "\xfc\x0e\x00\x00" },
		func() string { return w.NullFunc + g.below(3) + w.TableGrow + w.LocalSet.At(1) },
		func() string { return w.Block + g.below(1) + w.BrIf.At(target()) + w.End },
		func() string {
			return w.Block + g.below(3) + "\x0e" + w.Vector(w.Uint(target()), w.Uint(target())) + w.Uint(target()) + w.End
		},
		func() string { return sometimes(g.values(results) + w.Return) },
		func() string { return sometimes(g.values(results) + w.Br.At(outermost)) },
	)
}
