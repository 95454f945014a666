package costmodel

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
)

// Bounds on a saved model, past which it is taken to be corrupt.
const (
	maxSavedName  = 1 << 10
	maxSavedCount = 1 << 47 // of batches or points; a point's staleness must fit an int
)

type encoder struct {
	data    []byte
	names   map[string]int
	written map[int]bool // points, by serial
}

func encode(s saved) []byte {
	e := encoder{names: map[string]int{}, written: map[int]bool{}}
	for _, n := range []uint64{s.counts.Batches, s.counts.Explored, s.taught.Batches, s.taught.Explored} {
		e.data = binary.AppendUvarint(e.data, n)
	}
	e.buckets(s.window)
	e.buckets(s.lesson)
	return e.data
}

func (e *encoder) count(n int) { e.data = binary.AppendUvarint(e.data, uint64(n)) }

// numbers reverses the bytes of each, which makes round ones short.
func (e *encoder) numbers(all ...float64) {
	for _, x := range all {
		e.data = binary.AppendUvarint(e.data, bits.ReverseBytes64(math.Float64bits(x)))
	}
}

func (e *encoder) site(s Site) {
	for _, name := range s.features() {
		if i, known := e.names[name]; known {
			e.count(i)
			continue
		}
		i := len(e.names)
		e.names[name] = i
		e.count(i)
		e.count(len(name))
		e.data = append(e.data, name...)
	}
}

func (e *encoder) buckets(all []bucket) {
	e.count(len(all))
	for _, b := range all {
		e.count(len(b.members))
		if b.members == nil {
			e.site(b.Site)
		}
		for _, m := range b.members {
			e.site(m.Site)
			e.numbers(m.clocks[:]...)
		}
		e.count(len(b.points))
		last := 0
		for _, p := range b.points {
			e.count(p.serial - last)
			if last = p.serial; !e.written[p.serial] {
				e.written[p.serial] = true
				e.numbers(p.rows, p.seconds)
				e.numbers(p.clocks[:]...)
			}
		}
	}
}

// A decoder returns zeros after its first error.
type decoder struct {
	data   []byte
	err    error
	names  []string
	points map[int]point // by serial
}

func decode(body []byte) (s saved, err error) {
	d := decoder{data: body, points: map[int]point{}}
	for _, n := range []*uint64{&s.counts.Batches, &s.counts.Explored, &s.taught.Batches, &s.taught.Explored} {
		*n = d.varint()
		d.require(*n <= maxSavedCount, "a count of batches is out of range")
	}
	s.window = d.buckets()
	s.lesson = d.buckets()
	d.require(len(d.data) == 0, "it goes on past its end")
	return s, d.err
}

func (d *decoder) require(ok bool, fault string) bool {
	if !ok && d.err == nil {
		d.err = fmt.Errorf("its contents are malformed: %s", fault)
	}
	return d.err == nil
}

func (d *decoder) varint() uint64 {
	x, n := binary.Uvarint(d.data)
	if !d.require(n > 0, "a number is cut short") {
		return 0
	}
	d.data = d.data[n:]
	return x
}

func (d *decoder) count(most uint64) int {
	if n := d.varint(); d.require(n <= min(most, math.MaxInt), "a count is out of range") {
		return int(n)
	}
	return 0
}

func (d *decoder) number() float64 {
	x := math.Float64frombits(bits.ReverseBytes64(d.varint()))
	if !d.require(plausible(x), "a size, time or clock is out of range") {
		return 0
	}
	return x
}

func (d *decoder) clocks() Clocks { return Clocks{d.number(), d.number(), d.number()} }

func (d *decoder) name() string {
	i := d.count(uint64(len(d.names)))
	if i == len(d.names) {
		n := d.count(maxSavedName)
		if !d.require(n <= len(d.data), "a name is cut short") {
			return ""
		}
		d.names, d.data = append(d.names, string(d.data[:n])), d.data[n:]
	}
	return d.names[i]
}

func (d *decoder) site() Site { return Site{d.name(), d.name(), d.name(), d.name(), d.name()} }

func (d *decoder) buckets() (all []bucket) {
	size, keys := 0, map[bucketKey]bool{}
	for range d.count(maxSamples) {
		b := d.bucket()
		size += len(b.points) * b.width()
		d.require(size <= max(maxSamples, maxGroup), "it has too many samples")
		if !d.require(!keys[b.bucketKey], "a bucket is there twice") {
			return nil
		}
		all, keys[b.bucketKey] = append(all, b), true
	}
	return all
}

func (d *decoder) bucket() (b bucket) {
	var site Site
	members := d.count(maxGroup)
	if members == 0 {
		site = d.site()
	}
	for i := 0; i < members && d.err == nil; i++ {
		b.members = append(b.members, member{d.site(), d.clocks()})
	}
	serial := 0
	for range d.count(perBucket) {
		step := d.count(maxSavedCount - uint64(serial))
		d.require(step > 0, "its samples are out of order")
		serial += step
		p, known := d.points[serial]
		if !known {
			p = point{d.number(), d.number(), d.clocks(), serial}
			d.points[serial] = p
		}
		b.points = append(b.points, p)
	}
	if d.require(len(b.points) > 0, "a bucket is empty") {
		b.bucketKey = keyOf(site, b.members, b.points[0])
	}
	return b
}
