package main

import (
	"fmt"
	"go/token"
	"go/types"
	"iter"
	"strings"
)

// A lister writes down all that a program can rely on in a package. That includes the
// fields and methods of types that it can reach but not name, such as internal ones.
type lister struct {
	facts   []string
	reached map[*types.TypeName]bool
}

// list leaves generated code to buf, since a service's interface grows with the service.
func list(p *types.Package, files *token.FileSet) []string {
	l := lister{reached: map[*types.TypeName]bool{}}
	for _, name := range p.Scope().Names() {
		if o := p.Scope().Lookup(name); o.Exported() && !strings.HasSuffix(files.Position(o.Pos()).Filename, ".pb.go") {
			l.object(o)
		}
	}
	if l.facts != nil {
		l.add("%s is %s", p.Name(), p.Path())
	}
	return l.facts
}

func (l *lister) add(format string, args ...any) {
	l.facts = append(l.facts, fmt.Sprintf(format, args...))
}

func nameOf(o types.Object) string {
	if o.Pkg() == nil {
		return o.Name()
	}
	return o.Pkg().Name() + "." + o.Name()
}

func (l *lister) object(o types.Object) {
	switch name := nameOf(o); o := o.(type) {
	case *types.Const:
		l.add("%s const %s = %s", name, l.spell(o.Type()), o.Val().ExactString())
	case *types.Var:
		l.add("%s var %s", name, l.spell(o.Type()))
	case *types.Func:
		l.add("%s %s", name, l.spell(o.Type()))
	case *types.TypeName:
		if o.IsAlias() {
			l.add("%s = %s", name, l.spell(o.Type()))
		} else {
			l.declare(name, o.Type().(*types.Named))
		}
	}
}

func (l *lister) declare(name string, t *types.Named) {
	head := name + l.typeParameters(t.TypeParams()) + " type"
	if s, isStruct := t.Underlying().(*types.Struct); isStruct {
		l.add("%s struct", head)
		l.fields(name, s)
	} else {
		l.add("%s %s", head, l.spell(t.Underlying()))
	}
	ofValue := types.NewMethodSet(t)
	for m := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		if !m.Obj().Exported() {
			continue
		}
		receiver := "*"
		if ofValue.Lookup(nil, m.Obj().Name()) != nil {
			receiver = ""
		}
		l.add("%s.%s %smethod%s", name, m.Obj().Name(), receiver, l.signature(m.Type().(*types.Signature)))
	}
}

func (l *lister) fields(owner string, s *types.Struct) {
	for f := range s.Fields() {
		inner, isStruct := f.Type().Underlying().(*types.Struct)
		switch name := owner + "." + f.Name(); {
		case f.Embedded() && isStruct && !f.Exported():
			l.fields(owner, inner)
		case f.Embedded():
			l.add("%s embeds %s", owner, l.spell(f.Type()))
		case !f.Exported():
		case f.Type() == inner: // which has no name
			l.add("%s field struct", name)
			l.fields(name, inner)
		default:
			l.add("%s field %s", name, l.spell(f.Type()))
		}
	}
}

// spell writes a type without what cannot matter to a caller: aliases, and the names of
// parameters. An interface is spelled whole, so that a new method changes it.
func (l *lister) spell(t types.Type) string {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		l.reach(t.Origin())
		if args := each(t.TypeArgs().Types(), l.spell); args != "" {
			return nameOf(t.Obj()) + "[" + args + "]"
		}
		return nameOf(t.Obj())
	case *types.Pointer:
		return "*" + l.spell(t.Elem())
	case *types.Slice:
		return "[]" + l.spell(t.Elem())
	case *types.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), l.spell(t.Elem()))
	case *types.Map:
		return "map[" + l.spell(t.Key()) + "]" + l.spell(t.Elem())
	case *types.Chan:
		return [...]string{types.SendRecv: "chan ", types.SendOnly: "chan<- ", types.RecvOnly: "<-chan "}[t.Dir()] + l.spell(t.Elem())
	case *types.Signature:
		return "func" + l.typeParameters(t.TypeParams()) + l.signature(t)
	case *types.Interface:
		if t.NumMethods() > 0 {
			return "interface{" + each(t.Methods(), func(m *types.Func) string { return m.Name() + l.signature(m.Signature()) }) + "}"
		}
	}
	return strings.ReplaceAll(types.TypeString(types.Unalias(t), (*types.Package).Name), "interface{}", "any")
}

func (l *lister) reach(t *types.Named) {
	if o := t.Obj(); o.Pkg() != nil && (!o.Exported() || isInternal(o.Pkg().Path())) && !l.reached[o] {
		l.reached[o] = true
		l.declare(nameOf(o), t)
	}
}

func (l *lister) signature(s *types.Signature) string {
	spell := func(v *types.Var) string {
		if s.Variadic() && v == s.Params().At(s.Params().Len()-1) {
			return "..." + l.spell(v.Type().(*types.Slice).Elem())
		}
		return l.spell(v.Type())
	}
	results := each(s.Results().Variables(), spell)
	if s.Results().Len() > 1 {
		results = "(" + results + ")"
	}
	return strings.TrimSpace("(" + each(s.Params().Variables(), spell) + ") " + results)
}

func (l *lister) typeParameters(all *types.TypeParamList) string {
	if all.Len() == 0 {
		return ""
	}
	return "[" + each(all.TypeParams(), func(p *types.TypeParam) string { return p.Obj().Name() + " " + l.spell(p.Constraint()) }) + "]"
}

func each[T any](all iter.Seq[T], spell func(T) string) string {
	var spelled []string
	for x := range all {
		spelled = append(spelled, spell(x))
	}
	return strings.Join(spelled, ", ")
}
