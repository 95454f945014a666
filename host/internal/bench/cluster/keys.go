package cluster

import (
	"math"
	"math/rand/v2"
)

// keyGroups returns the share of the tuples in each group, when keys of Zipf frequencies
// are hashed into as many groups as Flink would make: a power of two, from 128 up.
func keyGroups(keys int, skew float64, mostTasks int) []float64 {
	n := 128
	for n < mostTasks+mostTasks/2 {
		n *= 2
	}
	groups, total := make([]float64, n), 0.0
	hash := rand.NewPCG(0, 0) // a key's hash does not depend on the run's seed
	for rank := range keys {
		frequency := math.Pow(float64(rank+1), -skew)
		groups[hash.Uint64()%uint64(n)] += frequency
		total += frequency
	}
	for i := range groups {
		groups[i] /= total
	}
	return groups
}

// shares returns each task's share of the stage's tuples. A task takes a range of groups.
func (s *stage) shares(tasks int) []float64 {
	shares := make([]float64, tasks)
	for i, share := range s.keyGroups {
		shares[i*tasks/len(s.keyGroups)] += share
	}
	if s.keyGroups == nil {
		for i := range shares {
			shares[i] = 1 / float64(tasks)
		}
	}
	return shares
}
