package models

import "golang.org/x/sys/cpu"

var hasAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasPOPCNT

// pickMasksAVX2 sets indices[r] to first plus the bin of values[r*width].
// Indices must not be empty, and nothing checks the length of values.
//
//go:noescape
func pickMasksAVX2(indices []uint16, values []float64, width int, l *ladder, first uint16)

// addGroupAVX2 adds the values of a group's runs, in order, to the first rows of sums.
// It rounds rows up to a multiple of four, so the indices of those must be
// either zero or some earlier row's.
//
//go:noescape
func addGroupAVX2(sums *[sieveRows]float64, rows int, indices *maskIndices, columns int, group *sieveGroup)
