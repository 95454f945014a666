package costmodel

// MaxSavedBytes is more than the largest saved model, even with the longest names.
const MaxSavedBytes = 128 << 20

// docs/models.md describes the body.
var format = Format{Name: "cost model", Magic: "PHOSTCM\n", Version: 1, MaxBytes: MaxSavedBytes}

// saved is what outlives a teacher. Training is repeatable, so the student is kept
// as the samples that it was trained on.
type saved struct {
	counts, taught Counts
	window, lesson []bucket
}

// Save returns all that the teacher knows, for [Teacher.Load].
func (t *Teacher) Save() []byte {
	t.mu.Lock()
	s := saved{counts: t.counts, window: t.window.snapshot()}
	if student := t.Student(); student != nil {
		s.taught, s.lesson = student.Counts, student.lesson
	}
	t.mu.Unlock()
	return format.Frame(encode(s))
}

// Load gives a new teacher what another saved. If that one had a model, Load trains
// and publishes the very same, which takes as long as a training and may wait for
// other loads. On an error the teacher is unchanged. The error is context.Canceled
// after Close, wraps [ErrNewer] for a later format, and otherwise says what is corrupt.
func (t *Teacher) Load(data []byte) error {
	body, err := format.Unframe(data)
	if err != nil {
		return err
	}
	s, err := decode(body)
	if err != nil {
		return err
	}
	t.mu.Lock()
	resets := t.resets
	t.mu.Unlock()
	var student *Student
	if len(s.lesson) > 0 {
		err := t.inTurn(t.ctx, loads, func() (err error) {
			student, err = train(t.ctx, s.lesson, s.taught)
			return err
		})
		if err != nil {
			return err
		}
	}
	var w window
	for _, b := range s.window {
		w.put(&b)
	}
	for _, list := range [][]bucket{s.window, s.lesson} {
		for _, b := range list {
			w.added = max(w.added, b.points[len(b.points)-1].serial)
		}
	}

	t.mu.Lock()
	defer t.mu.Unlock()
	if t.resets == resets {
		t.window, t.counts, t.loaded = w, s.counts, s.counts.Batches
		t.student.Store(student)
	}
	return nil
}
