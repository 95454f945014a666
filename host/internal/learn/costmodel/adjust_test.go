package costmodel

import (
	"slices"
	"testing"
	"time"
)

// settled returns a stream whose trees have just been grown, and will not soon be old.
func settled(t *testing.T) *stream {
	s := newStream(t, Options{Every: 10 * time.Second, Inline: true})
	s.Pause(true)
	s.feed(1999, 1, onCPU, onGPU)
	s.Pause(false)
	s.feed(1, 1, onCPU, onGPU)
	return s
}

func TestKeptTreesPredictAsWellAsNewOnes(t *testing.T) {
	if testing.Short() {
		t.Skip("it trains from nothing a hundred times")
	}
	options := Options{Every: 10 * time.Second, Inline: true}
	kept, naive := newStream(t, options), newStream(t, options)
	for _, factor := range slices.Concat(slices.Repeat([]float64{1}, 60), slices.Repeat([]float64{1.08}, 20), slices.Repeat([]float64{3}, 20)) {
		naive.news.needsTrees = true
		naive.feed(10, factor, onCPU, onGPU)
		kept.feed(10, factor, onCPU, onGPU)
	}
	k, n := kept.Work(), naive.Work()
	if n.Grown != 100 || k.Trainings != 100 || k.Grown > 50 || kept.Accuracy().MeanError > 1.02*naive.Accuracy().MeanError {
		t.Errorf("%+v gives %+v, and %+v gives %+v", k, kept.Accuracy(), n, naive.Accuracy())
	}
}

func TestATrainingThatKeepsTheTreesStillLearns(t *testing.T) {
	s := settled(t)
	sites, old := []Site{onCPU, onGPU}, s.Model()
	before := old.Predict(sites, s.at(5000))
	s.feed(100, 1.06, onCPU)
	after := s.Model().Predict(sites, s.at(5000))
	if rise := after[0].Seconds / before[0].Seconds; rise < 1.02 || rise > 1.1 || after[0].Samples != before[0].Samples+100 || after[1] != before[1] {
		t.Errorf("the predictions went from %v to %v", before, after)
	}
	if w := s.Work(); w.Grown != 1 || s.Model().Batches != 2100 || !slices.Equal(old.Predict(sites, s.at(5000)), before) {
		t.Errorf("after %+v the model has %+v, or the old one has changed", w, s.Model().Counts)
	}
	twin := newStream(t, Options{})
	if err := twin.Load(s.Save()); err != nil || !slices.Equal(twin.Model().Predict(sites, s.at(5000)), after) {
		t.Errorf("a loaded model predicts otherwise: %v", err)
	}
}

func TestWhatNoAdjustmentCanLearnGrowsNewTrees(t *testing.T) {
	for name, happen := range map[string]func(*stream){
		"a slowdown": func(s *stream) { s.feed(10, 2, onGPU) },
		"a speed-up": func(s *stream) { s.feed(10, 0.5, onGPU) },
		"a new site": func(s *stream) {
			s.feed(10, 1, Site{Kind: "Join", PreviousKind: "Scan", Device: "cpu", PreviousDevice: "cpu"})
		},
		"new clocks": func(s *stream) { s.coreMHz = 1000; s.feed(10, 1, onGPU) },
		"groups":     func(s *stream) { s.feedGroups(10, s.anyPair) },
		"age":        func(s *stream) { s.feed(maxAge, 1, onGPU) },
	} {
		s := settled(t)
		if happen(s); s.Work().Grown != 2 {
			t.Errorf("%s: %+v", name, s.Work())
		}
	}
}

func TestAModelOfVersion2Loads(t *testing.T) {
	s, twin := settled(t), newStream(t, Options{})
	body, old := bodyOf(s.Save()), format
	old.Version = 2
	const adjustmentBytes = 8 + 1
	if err := twin.Load(old.Frame(body[:len(body)-2*adjustmentBytes])); err != nil {
		t.Fatal(err)
	}
	twin.expect(t, onGPU, 5000, 1)
}
