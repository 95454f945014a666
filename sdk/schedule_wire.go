package sdk

import (
	"encoding/binary"
	"math"

	protolite "github.com/aperturerobotics/protobuf-go-lite"

	"github.com/phost-project/phost/abi"
)

// Nearly all of a large schedule request is tasks and rows of traffic. Generated code makes
// several calls for each number and allocates for each name, which in Wasm would take the
// whole deadline. So those two are read here, if they are laid out as the host writes them.
// All else, and anything unusual or malformed, is left to the generated code.

// The tags of the fields that lead to them, all of which have a length and a body.
const (
	tagShape    = 5<<3 | 2  // of abi.Request
	tagSchedule = 20<<3 | 2 // of abi.Request and abi.Shape
	tagTask     = 2<<3 | 2  // of abi.Cluster
	tagName     = 1<<3 | 2  // of abi.Task
	tagOperator = 2<<3 | 2
	tagFrom     = 4<<3 | 2 // of abi.ScheduleRequest
	tagTo       = 5<<3 | 2
	tagTuples   = 6<<3 | 2
)

// unmarshalSchedule does what r.UnmarshalVT does.
func unmarshalSchedule(r *abi.Request, encoded []byte) error {
	return merge(r, encoded, func(b []byte) (int, error) {
		if body, end := field(b, 0, tagShape); end > 0 {
			return end, unmarshalShape(made(&r.Shape), b[body:end])
		}
		if body, end := field(b, 0, tagSchedule); end > 0 {
			m := made(&r.Schedule)
			return end, merge(m, b[body:end], func(b []byte) (int, error) { return readTraffic(m, b), nil })
		}
		return 0, nil
	})
}

func unmarshalShape(shape *abi.Shape, encoded []byte) error {
	return merge(shape, encoded, func(b []byte) (int, error) {
		if body, end := field(b, 0, tagSchedule); end > 0 {
			c := made(&shape.Schedule)
			return end, merge(c, b[body:end], func(b []byte) (int, error) { return readTasks(c, b), nil })
		}
		return 0, nil
	})
}

func made[M any](m **M) *M {
	if *m == nil {
		*m = new(M)
	}
	return *m
}

// merge decodes a message field by field. At each, read is offered the rest first, and returns
// how many bytes it has dealt with.
func merge(m interface{ UnmarshalVT([]byte) error }, b []byte, read func([]byte) (int, error)) error {
	for len(b) > 0 {
		n, err := read(b)
		if n == 0 {
			if n, err = protolite.Skip(b); err != nil || n > len(b) {
				n = len(b) // the generated code has the words for it
			}
			err = m.UnmarshalVT(b[:n])
		}
		if err != nil {
			return err
		}
		b = b[n:]
	}
	return nil
}

// field returns where the body starts and ends, if a whole field with that tag is at an
// offset. If none is, both are that offset.
func field(b []byte, at int, tag uint64) (body, end int) {
	found, n := binary.Uvarint(b[at:])
	if found != tag {
		return at, at
	}
	size, m := binary.Uvarint(b[at+n:])
	if body = at + n + m; m <= 0 || size > uint64(len(b)-body) {
		return at, at
	}
	return body, body + int(size)
}

// readTasks reads the tasks that b starts with. Their names share one string.
func readTasks(c *abi.Cluster, b []byte) (read int) {
	if _, end := field(b, 0, tagTask); end == 0 || c.Tasks != nil {
		return 0
	}
	const perBlock = 256
	var block []abi.Task
	for text := string(b); ; block = block[1:] {
		body, end := field(b, read, tagTask)
		name, nameEnd := field(b[:end], body, tagName)
		operator, operatorEnd := field(b[:end], nameEnd, tagOperator)
		if end == read || operatorEnd != end {
			return read
		}
		if len(block) == 0 {
			block = make([]abi.Task, min(perBlock, len(c.Tasks)+1))
		}
		block[0].Name, block[0].Operator = text[name:nameEnd], text[operator:end]
		c.Tasks, read = append(c.Tasks, &block[0]), end
	}
}

// readTraffic reads the three columns of traffic, if b starts with them.
func readTraffic(m *abi.ScheduleRequest, b []byte) (read int) {
	from, fromEnd := field(b, 0, tagFrom)
	to, toEnd := field(b, fromEnd, tagTo)
	tuples, end := field(b, toEnd, tagTuples)
	rows := (end - tuples) / 8
	if rows == 0 || tuples+8*rows != end || m.TrafficFrom != nil || m.TrafficTo != nil || m.TuplesPerSecond != nil {
		return 0
	}
	froms, tos, rates := make([]uint32, rows), make([]uint32, rows), make([]float64, rows)
	var tooLong uint32
	for i := range rates {
		// The rates follow, at 8 bytes a row, so even a short column is never read past b's end.
		f, fMore := shortVarint(binary.LittleEndian.Uint32(b[from:]))
		t, tMore := shortVarint(binary.LittleEndian.Uint32(b[to:]))
		froms[i], tos[i], rates[i] = f, t, math.Float64frombits(binary.LittleEndian.Uint64(b[tuples+8*i:]))
		from, to, tooLong = from+1+int(fMore), to+1+int(tMore), tooLong|fMore&(fMore>>1)|tMore&(tMore>>1)
	}
	if from != fromEnd || to != toEnd || tooLong != 0 {
		return 0
	}
	m.TrafficFrom, m.TrafficTo, m.TuplesPerSecond = froms, tos, rates
	return end
}

// shortVarint decodes the varint in a word's low bytes, and counts those after its first. A
// count of 3 means that it is too long. There is no branch, since Go's are slow in Wasm.
func shortVarint(word uint32) (value, more uint32) {
	second := word >> 7 & 1
	third := word >> 15 & second
	return word&0x7f | word>>1&(0x7f<<7)*second | word>>2&(0x7f<<14)*third, second + third + word>>23&third
}
