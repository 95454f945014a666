//go:build !amd64

package models

const hasAVX2 = false

func pickMasksAVX2([]uint16, []float64, int, *ladder, uint16) { panic("models: no AVX2") }

func addGroupAVX2(*[sieveRows]float64, int, *maskIndices, int, *sieveGroup) { panic("models: no AVX2") }
