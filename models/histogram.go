package models

// A cell tallies those of a node's rows that fall in one bin of one column.
type cell struct {
	tally tally
	bin   uint8
}

// A histogram lists the cells of a node, column by column. It leaves out empty
// ones, so a node of ten rows costs ten steps a column rather than 256.
// Cells are in the order of their bins.
type histogram [][]cell

// newHistogram returns an empty histogram with room for all bins.
func newHistogram(b binning) histogram {
	size := 0
	for _, c := range b {
		size += c.count
	}
	h, cells := make(histogram, len(b)), make([]cell, size)
	for column, c := range b {
		h[column], cells = cells[:0:c.count], cells[c.count:]
	}
	return h
}

// A counter is the dense table in which rows are tallied on their way to a
// histogram. Each add is followed by a drain or a divide, which empties it.
type counter [][allBins]tally

// add tallies the given rows. bins is row-major, and targets has a tally a row.
func (c counter) add(rows []uint32, bins []uint8, targets []tally) {
	// Taking rows in pairs halves the cost of the short loop over columns.
	for ; len(rows) >= 2; rows = rows[2:] {
		r, s := int(rows[0]), int(rows[1])
		rBins, sBins := bins[r*len(c):][:len(c)], bins[s*len(c):][:len(c)]
		rTarget, sTarget := targets[r], targets[s]
		for column := range c {
			tallies := &c[column]
			tallies[rBins[column]] += rTarget
			tallies[sBins[column]] += sTarget
		}
	}
	for _, r := range rows {
		for column := range c {
			c[column][bins[int(r)*len(c)+column]] += targets[r]
		}
	}
}

// absorb moves what was added to other into c.
func (c counter) absorb(other counter) {
	for column := range c {
		for bin, t := range &other[column] {
			c[column][bin] += t
		}
	}
	clear(other)
}

// drain moves what was added into h.
func (c counter) drain(h histogram) {
	for column, cells := range h {
		tallies := c[column][:cap(cells)]
		cells = cells[:0]
		for bin, t := range tallies {
			if t != 0 {
				cells = append(cells, cell{t, uint8(bin)})
			}
		}
		h[column] = cells
		clear(tallies)
	}
}

// divide moves what was added, which must be some of whole's rows, into part,
// and subtracts it from whole. It visits only whole's cells.
func (c counter) divide(whole, part histogram) {
	for column, cells := range whole {
		tallies, taken := &c[column], part[column][:len(cells)]
		nTaken, nKept := 0, 0
		for _, was := range cells {
			t := tallies[was.bin]
			tallies[was.bin] = 0
			// Always write, and advance only past a cell with rows: no branch to mispredict.
			taken[nTaken] = cell{t, was.bin}
			nTaken += oneIf(t != 0)
			cells[nKept] = cell{was.tally - t, was.bin}
			nKept += oneIf(t != was.tally)
		}
		whole[column], part[column] = cells[:nKept], taken[:nTaken]
	}
}
