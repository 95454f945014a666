package meter

import (
	"cmp"
	"slices"
)

// maxGapBytes is the most zeros that are written out to save a segment.
const maxGapBytes = 64

const activeSegment, passiveSegment, segmentNamingMemory = 0, 1, 2

type segment struct {
	offset  int64
	content []byte
}

func (s segment) end() int64 { return s.offset + int64(len(s.content)) }

// joinData returns a data section that fills memory alike, from fewer segments. Go's linker
// starts a new one at every eight zeros, and each costs time and memory in every instance.
func joinData(data section) section {
	segments := disjointSegments(data)
	if segments == nil {
		return data
	}
	var runs []segment
	for _, s := range segments {
		if len(runs) == 0 || s.offset-runs[len(runs)-1].end() > maxGapBytes {
			runs = append(runs, segment{offset: s.offset})
		}
		run := &runs[len(runs)-1]
		run.content = append(append(run.content, make([]byte, s.offset-run.end())...), s.content...)
	}
	var joined section
	for _, run := range runs {
		entry := append(appendSigned([]byte{activeSegment, opI32Const}, uint32(run.offset)), opEnd)
		joined.add(append(appendU32(entry, uint32(len(run.content))), run.content...))
	}
	return joined
}

// disjointSegments sorts a section's segments by offset. It returns nil unless all are active
// and none overlap, for only then does their order not matter.
func disjointSegments(data section) (segments []segment) {
	r := reader{code: data.entries, end: len(data.entries)}
	for range r.times(data.count) {
		form := r.u32()
		offset, known := r.natural()
		if form != activeSegment || !known || r.byte() != opEnd {
			return nil
		}
		segments = append(segments, segment{int64(offset), r.bytes(r.u32())})
	}
	slices.SortFunc(segments, func(a, b segment) int { return cmp.Compare(a.offset, b.offset) })
	for i := 1; i < len(segments); i++ {
		if segments[i].offset < segments[i-1].end() {
			return nil
		}
	}
	return segments
}
