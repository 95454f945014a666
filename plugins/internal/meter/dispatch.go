package meter

// A dispatch is how Go's compiler makes goto out of Wasm's blocks. A function is
//
//	loop; block; block; ...; local.get pc; br_table; end; code; end; code; ...
//
// and each jump in it, even past the arm of an if, sets pc and branches to the loop. A toll
// at the loop's head would fall on them all. So a jump forward is sent straight to the end of
// the block that the table would pick, which is quicker than it was unmetered, and the toll
// falls on the branches that still go back.
type dispatch struct {
	pc     uint32   // the local
	arms   int      // how many blocks
	labels []uint32 // the table, whose last is the default
	end    int      // the offset of the code after it
}

// readDispatch looks at what follows a loop's opcode, and returns nil if that is not one. It
// takes a copy of the reader, since the code is read again.
func readDispatch(r reader) *dispatch {
	if r.byte() != emptyBlock {
		return nil
	}
	arms := 0
	for ; r.peek() == opBlock; arms++ {
		if r.byte(); r.byte() != emptyBlock {
			return nil
		}
	}
	if r.byte() != opLocalGet {
		return nil
	}
	pc := r.u32()
	if r.byte() != opBrTable {
		return nil
	}
	var labels []uint32
	for range r.times(r.u32()) {
		labels = append(labels, r.u32())
	}
	labels = append(labels, r.u32())
	return &dispatch{pc, arms, labels, r.pos}
}

// shortcut returns a label to which a br comes to the same as to the given one.
func (f *body) shortcut(depth uint32) uint32 {
	d := f.label(depth).dispatch
	if d == nil {
		return depth
	}
	pc, known := f.justSet(d.pc)
	label := d.labels[min(uint64(pc), uint64(len(d.labels)-1))]
	if !known || uint64(label) >= uint64(d.arms) {
		return depth
	}
	// The arm is so far inside the loop. If it has ended, a later block may be in its place.
	inside := uint32(d.arms) - label
	if inside > depth || f.label(depth-inside).offset >= d.end {
		return depth
	}
	return depth - inside
}

// justSet reports whether the last two instructions set a local to a constant that is not
// negative, and returns that.
func (f *body) justSet(local uint32) (value uint32, ok bool) {
	r := reader{code: f.r.code, pos: f.previous[0], end: f.r.pos}
	value, ok = r.natural()
	return value, ok && r.byte() == opLocalSet && r.u32() == local
}
