package costmodel

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
)

// ErrNewer says that a saved model is whole, but in a later format than this build reads.
var ErrNewer = errors.New("the model was saved by a newer phost")

// MaxSavedBytes is more than the largest saved model, even with the longest names.
const MaxSavedBytes = 128 << 20

// Every version has the same frame: magic, version, body, and the checksum of those
// three. docs/models.md describes the body.
const (
	magic         = "PHOSTCM\n"
	formatVersion = 1
	headerBytes   = len(magic) + 4
)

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
	return frame(formatVersion, encode(s))
}

// Load gives a new teacher what another saved. If that one had a model, Load trains
// and publishes the very same, which takes as long as a training and may wait for
// other loads. On an error the teacher is unchanged. The error is context.Canceled
// after Close, wraps [ErrNewer] for a later format, and otherwise says what is corrupt.
func (t *Teacher) Load(data []byte) error {
	body, err := unframe(data)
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

func frame(version uint32, body []byte) []byte {
	data := append(binary.LittleEndian.AppendUint32([]byte(magic), version), body...)
	return binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data))
}

func unframe(data []byte) (body []byte, err error) {
	end := len(data) - crc32.Size
	switch {
	case !bytes.HasPrefix(data, []byte(magic)):
		return nil, errors.New("it is not a saved cost model")
	case len(data) > MaxSavedBytes:
		return nil, fmt.Errorf("it has %d bytes, and a saved model has at most %d", len(data), MaxSavedBytes)
	case end < headerBytes || crc32.ChecksumIEEE(data[:end]) != binary.LittleEndian.Uint32(data[end:]):
		return nil, errors.New("its checksum is wrong, so it is damaged or cut short")
	}
	switch version := binary.LittleEndian.Uint32(data[len(magic):]); {
	case version > formatVersion:
		return nil, fmt.Errorf("%w, in format %d, and this one reads format %d", ErrNewer, version, formatVersion)
	case version < formatVersion:
		return nil, fmt.Errorf("there is no format %d", version)
	}
	return data[headerBytes:end], nil
}
