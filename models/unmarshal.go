package models

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"slices"
)

const (
	leastNodeBytes = 9
	maxLeaf        = 1e300 // so that no sum of trees overflows
)

// Unmarshal reads what [Ensemble.MarshalBinary] wrote, and keeps no part of data.
// The model predicts the same, bit for bit. Data need not be trusted: time and
// memory are in proportion to its length, and it must keep within Train's limits.
func Unmarshal(data []byte) (*Ensemble, error) {
	if !bytes.HasPrefix(data, []byte(magic)) {
		return nil, errors.New("this is not a phost model")
	}
	start, end := len(magic)+4, len(data)-4
	if end < start || binary.LittleEndian.Uint32(data[end:]) != crc32.ChecksumIEEE(data[:end]) {
		return nil, errors.New("the model is damaged or cut short: its checksum is wrong")
	}
	r := &reader{data: data[start:end]}
	version := binary.LittleEndian.Uint32(data[len(magic):])
	if version > formatVersion {
		return nil, fmt.Errorf("the model has format version %d, and this phost reads up to %d; use a newer phost", version, formatVersion)
	}
	r.require(version > 0, "the format version")
	e := r.ensemble()
	if r.require(len(r.data) == 0, "the length"); r.bad != "" {
		return nil, fmt.Errorf("the model is damaged: %s is wrong", r.bad)
	}
	e.sieve = newSieve(e.columns, e.trees)
	return e, nil
}

// A reader notes the first thing that is wrong, and reads zeros from then on.
type reader struct {
	data []byte
	bad  string
}

func (r *reader) require(ok bool, what string) bool {
	if !ok && r.bad == "" {
		r.data, r.bad = nil, what
	}
	return r.bad == ""
}

func (r *reader) int(most int, what string) int {
	n, size := binary.Uvarint(r.data)
	if !r.require(size > 0 && most >= 0 && n <= uint64(most), what) {
		return 0
	}
	r.data = r.data[size:]
	return int(n)
}

func (r *reader) bytes(n int) []byte {
	if !r.require(n <= len(r.data), "the length") {
		return make([]byte, n)
	}
	b := r.data[:n]
	r.data = r.data[n:]
	return b
}

func (r *reader) number(least, most float64, what string) float64 {
	v := math.Float64frombits(binary.LittleEndian.Uint64(r.bytes(8)))
	r.require(least <= v && v <= most, what)
	return v
}

func (r *reader) ensemble() *Ensemble {
	e := &Ensemble{kind: Kind(r.bytes(r.int(64, "the kind")))}
	r.require(slices.Contains(Kinds(), e.kind), "the kind")
	for range r.int(maxColumns, "the number of columns") {
		e.importance = append(e.importance, r.number(0, 1, "an importance"))
		e.columns = append(e.columns, r.column())
	}
	r.require(len(e.columns) > 0, "the number of columns")
	if e.kind == GBT {
		e.base = r.number(-maxLeaf, maxLeaf, "the base")
	}
	nodesLeft := maxNodes
	for range r.int(min(e.kind.mostTrees(), len(r.data)), "the number of trees") {
		if e.kind == AdaBoost {
			e.weights = append(e.weights, r.number(0, maxLeaf, "a tree's weight"))
		}
		t := r.tree(e.columns, nodesLeft)
		e.trees, nodesLeft = append(e.trees, t), nodesLeft-len(t.nodes)
	}
	r.require(len(e.trees) > 0 || e.kind == GBT, "the number of trees")
	return e
}

func (r *reader) column() columnBins {
	if r.int(1, "a column's type") == 0 {
		return numberBins(nil)
	}
	var codes []int
	for range r.int(valueBins, "a number of categories") {
		code := r.int(maxCategory, "a category")
		r.require(!slices.Contains(codes, code), "a category")
		codes = append(codes, code)
	}
	return categoryBins(codes)
}

func (r *reader) tree(columns binning, mostNodes int) tree {
	t := tree{nodes: make([]node, r.int(min(mostNodes, len(r.data)/leastNodeBytes), "a number of nodes"))}
	r.require(len(t.nodes) > 0, "a number of nodes")
	depths := make([]uint16, len(t.nodes)) // zero until a node has a parent
	for i := range t.nodes {
		n := &t.nodes[i]
		n.rule, n.left = rule(r.int(int(byCategory), "a node's rule")), uint32(i)
		if !r.require(i == 0 || depths[i] > 0, "a tree's shape") {
			break
		}
		if n.rule == isLeaf {
			n.value = r.number(-maxLeaf, maxLeaf, "a leaf's value")
			continue
		}
		n.column = uint16(r.int(len(columns)-1, "a split's column"))
		left := i + r.int(len(t.nodes)-2-i, "a tree's shape")
		if !r.require(left > i && depths[left] == 0 && depths[left+1] == 0 && depths[i] < maxDepth, "a tree's shape") {
			break
		}
		n.left, depths[left], depths[left+1] = uint32(left), depths[i]+1, depths[i]+1
		r.require(n.rule != missingGoesRight && columns[n.column].categorical == (n.rule == byCategory), "a node's rule")
		if n.rule == byCategory {
			n.value, t.sets = float64(len(t.sets)), append(t.sets, r.set())
		} else {
			n.value = r.number(math.Inf(-1), math.Inf(1), "a threshold")
		}
	}
	return t
}

func (r *reader) set() (s binSet) {
	for i := range s {
		s[i] = binary.LittleEndian.Uint64(r.bytes(8))
	}
	r.require(s.has(missingBin), "a set of categories")
	return s
}
