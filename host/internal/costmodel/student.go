package costmodel

import (
	"context"
	"math"
	"slices"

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
			slices.Sort(e.sizes)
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

// A Prediction is a site's time at some size.
type Prediction struct {
	Seconds float64 // NaN if nothing of the kind has run on those devices
	Samples int     // of this very site
}

// Predict returns a prediction for each site. A nil Student knows nothing.
func (s *Student) Predict(sites []Site, c Conditions) []Prediction {
	predictions := make([]Prediction, len(sites))
	x := models.Matrix{Values: make([]float64, 0, len(sites)*columns), Columns: columns}
	for i, site := range sites {
		p := &predictions[i]
		e, features := s.evidenceFor(site, p)
		if e == nil {
			p.Seconds = math.NaN()
			continue
		}
		// Trees are flat outside their data, and in a gap of one site's sizes they
		// answer with another's time. So ask them about the nearest size that this site
		// has seen, and go on from there along its own trend.
		nearest := e.nearest(c.Rows)
		p.Seconds = e.growth(nearest, c.Rows)
		x.Values = appendRow(x.Values, nearest, features, c.Clocks[site.Device])
	}
	if len(x.Values) == 0 {
		return predictions
	}
	targets := make([]float64, x.Rows())
	s.trees.Predict(targets, x)
	row := 0
	for i := range predictions {
		if p := &predictions[i]; !math.IsNaN(p.Seconds) {
			p.Seconds *= fromTarget(targets[row], x.Values[row*columns])
			row++
		}
	}
	return predictions
}

// evidenceFor returns what is known of a site, or else of its group, or nil.
func (s *Student) evidenceFor(site Site, p *Prediction) (e *evidence, features [siteFeatures]float64) {
	if s == nil {
		return nil, features
	}
	if e = s.sites[site]; e != nil {
		p.Samples = len(e.sizes)
		return e, e.features
	}
	return s.groups[site.group()], s.encode(site)
}
