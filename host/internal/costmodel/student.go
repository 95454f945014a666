package costmodel

import (
	"context"
	"math"

	"github.com/phost-project/phost/models"
)

// A Student is a trained model. It is immutable, so any number of decisions may
// use one while the teacher trains the next.
type Student struct {
	Counts

	lesson []bucket // what it was trained on, which is how it is saved
	trees  *models.Ensemble
	codes  [siteFeatures]map[string]float64
	sites  map[Site]*evidence
	groups map[Site]*evidence // by Site.group
}

// The size is column 0, and a site's features and the clocks follow.
const columns = 1 + siteFeatures + len(Clocks{})

var boosting = models.Options{Trees: 60, Depth: 6, MinLeafRows: 3, LearningRate: 0.2}

// The trees learn the logarithm of the time, so that an error counts by its
// share and small batches are not drowned. Times grow with the size by a power
// between 0 and 1; taking out the square root halves the slope that the trees
// have to build from steps.
func toTarget(seconds, rows float64) float64 {
	return math.Log((seconds + floorSeconds) / math.Sqrt(rows+1))
}

func fromTarget(target, rows float64) float64 {
	return max(0, math.Exp(target)*math.Sqrt(rows+1)-floorSeconds)
}

// floorSeconds keeps the logarithm of a time of zero finite.
const floorSeconds = 1e-7

func train(ctx context.Context, lesson []bucket, counts Counts) (*Student, error) {
	buckets, err := splitGroups(ctx, lesson)
	if err != nil {
		return nil, err
	}
	buckets = withoutStalls(buckets)
	s := &Student{Counts: counts, lesson: lesson, sites: map[Site]*evidence{}, groups: map[Site]*evidence{}}
	for i := range s.codes {
		s.codes[i] = map[string]float64{}
	}
	n := 0
	for _, b := range buckets {
		n += len(b.points)
	}
	data := models.Dataset{
		X:           models.Matrix{Values: make([]float64, 0, n*columns), Columns: columns},
		Y:           make([]float64, 0, n),
		Categorical: []bool{false, true, true, true, true, true, false, false, false},
	}
	for _, b := range buckets {
		site := s.sites[b.Site]
		if site == nil {
			for i, name := range b.features() {
				if _, known := s.codes[i][name]; !known && name != "" {
					s.codes[i][name] = float64(len(s.codes[i]))
				}
			}
			site = &evidence{features: s.encode(b.Site)}
			s.sites[b.Site] = site
		}
		group := s.groups[b.group()]
		if group == nil {
			group = new(evidence)
			s.groups[b.group()] = group
		}
		for _, p := range b.points {
			site.add(p)
			group.add(p)
			data.X.Values = appendRow(data.X.Values, p.rows, site.features, p.clocks)
			data.Y = append(data.Y, toTarget(p.seconds, p.rows))
		}
	}
	for _, byKey := range []map[Site]*evidence{s.sites, s.groups} {
		for _, e := range byKey {
			e.conclude()
		}
	}
	s.trees, err = models.Train(ctx, data, boosting)
	return s, err
}

func appendRow(values []float64, rows float64, features [siteFeatures]float64, clocks Clocks) []float64 {
	return append(append(append(values, rows), features[:]...), clocks[:]...)
}

func (s *Student) encode(site Site) (features [siteFeatures]float64) {
	for i, name := range site.features() {
		code, known := s.codes[i][name]
		if !known {
			code = math.NaN()
		}
		features[i] = code
	}
	return features
}
