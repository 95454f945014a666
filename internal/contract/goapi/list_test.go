package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strings"
	"testing"
)

const released = `package p
const Most = 3
var Default = Options{}
type Options struct { Size int; Wall struct{ Seconds float64 }; inner; secret int }
type inner struct{ Depth int }
func (Options) Check() error { return nil }
type Card interface{ Read() int }
type handle struct{}
func (*handle) Close() {}
func Open(name string, sizes ...int) (*handle, error) { return nil, nil }
func New[T any](func(*T)) {}
`

func factsOf(t *testing.T, source string) []string {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, "p.go", source, 0)
	if err != nil {
		t.Fatal(err)
	}
	p, err := new(types.Config).Check("p", files, []*ast.File{file}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return list(p, files)
}

func TestAChangeLosesAFactOnlyIfItCanBreakAProgram(t *testing.T) {
	for _, c := range []struct {
		old, new string
		breaks   bool
	}{
		{"const Most", "func More() {}\nconst Most", false},
		{"Size int;", "Size, Count int;", false},
		{"Seconds float64", "Seconds, Share float64", false},
		{"secret int", "hidden string", false},
		{"name string", "path string", false},
		{"type Card", "func (*Options) Reset() {}\ntype Card", false},
		{"Most = 3", "Most = 4", true},
		{"var Default", "var standard", true},
		{"Size int", "Size int64", true},
		{"Seconds float64", "Minutes float64", true},
		{"Depth int", "depth int", true},
		{"(Options) Check", "(*Options) Check", true},
		{"Read() int", "Read() int; Close()", true},
		{"Read() int", "Read() int; sealed()", true},
		{"Close() {}", "Shut() {}", true},
		{"sizes ...int", "sizes []int", true},
		{"T any", "T comparable", true},
	} {
		now := factsOf(t, strings.Replace(released, c.old, c.new, 1))
		lost := slices.DeleteFunc(factsOf(t, released), func(fact string) bool { return slices.Contains(now, fact) })
		if len(lost) > 0 != c.breaks {
			t.Errorf("from %q to %q, it loses %q", c.old, c.new, lost)
		}
	}
}
