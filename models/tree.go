package models

// blockRows is the most rows that go through a tree together.
const blockRows = 64

// A tree is a regression tree.
type tree struct {
	nodes []node   // the root is first, and children come after their parent
	sets  []binSet // the bins that splits by category send right, missing always among them
}

// A node, of 16 bytes, sends a row to nodes[left] or nodes[left+1], by its value
// in column. A leaf is its own left child and sends nothing right, so a walk may
// take a step without asking whether it has arrived.
type node struct {
	value  float64 // a leaf's result, a split's threshold, or the index of its set
	left   uint32
	column uint16
	rule   rule
}

// A rule says which rows a node sends right.
type rule uint8

const (
	isLeaf           rule = 0
	aboveGoesRight   rule = 1 << 0
	missingGoesRight rule = 1 << 1 // only with aboveGoesRight
	byCategory       rule = 1 << 2
)

func (t *tree) set(n *node) *binSet { return &t.sets[int(n.value)] }

// addTo adds the tree's value for each row of values to sums.
func (t *tree) addTo(sums, values []float64, columns binning) {
	var leaves [blockRows]uint32
	for from := 0; from < len(sums); from += blockRows {
		block := sums[from:min(from+blockRows, len(sums))]
		t.descend(leaves[:len(block)], values[from*len(columns):], columns)
		for r := range block {
			block[r] += t.nodes[leaves[r]].value
		}
	}
}

// descend finds the leaves of up to blockRows rows. All go down a level at a
// time: their steps are independent and, on numbers, free of branches, so the
// processor overlaps them.
func (t *tree) descend(leaves []uint32, values []float64, columns binning) {
	type walker struct{ node, start uint32 } // start is that of its row in values
	var buffer [blockRows]walker
	walkers, nodes := buffer[:len(leaves)], t.nodes
	for r := range walkers {
		walkers[r].start = uint32(r * len(columns))
	}
	for len(walkers) > 0 {
		for range 4 { // between looks at who has arrived
			for i := range walkers {
				w := &walkers[i]
				n := &nodes[w.node]
				v := values[w.start+uint32(n.column)]
				right := oneIf(int(n.rule)&(oneIf(v > n.value)|oneIf(v != v)<<1) != 0)
				if n.rule == byCategory {
					right = t.set(n).bit(columns[n.column].categoryBin(v))
				}
				w.node = n.left + uint32(right)
			}
		}
		going := 0
		for _, w := range walkers {
			leaves[w.start/uint32(len(columns))] = w.node
			walkers[going] = w
			going += oneIf(nodes[w.node].rule != isLeaf)
		}
		walkers = walkers[:going]
	}
}
