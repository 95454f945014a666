package host

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/phost-project/phost/host/internal/costmodel"
	"github.com/phost-project/phost/host/internal/state"
)

// quietAfter is how long an attachment may be silent and still speak for its name. An
// engine that crashed leaves one behind, until that expires.
const quietAfter = time.Minute

// A keeper saves a model for each job's name. Attachments of one name learn apart, and
// the oldest that is at work is the one saved, so a newcomer cannot spoil it.
type keeper struct {
	host   *Host
	folder *state.Folder // or nil

	failures atomic.Int64

	mu      sync.Mutex // held while a model's file changes
	failing bool
}

// speaker returns the attachment that speaks for a name, or nil.
func speaker(jobs []*job) *job {
	if i := slices.IndexFunc(jobs, func(j *job) bool { return j.idle() < quietAfter }); i >= 0 {
		return jobs[i]
	}
	if len(jobs) == 0 {
		return nil
	}
	return slices.MinFunc(jobs, func(a, b *job) int { return int((a.idle() - b.idle()) / time.Millisecond) })
}

// restore gives a new job the latest that was learned under its name.
func (k *keeper) restore(j *job) error {
	if j.name == "" {
		return nil
	}
	learned := slices.DeleteFunc(slices.Clone(k.host.namesakes(j.name)), func(other *job) bool { return other.teacher.Revision() == 0 })
	if other := speaker(learned); other != nil {
		return j.teacher.Load(other.teacher.Save())
	}
	if k.folder == nil {
		return nil
	}
	_, err := k.folder.Read(state.Models, j.name, func(data []byte) error {
		err := j.teacher.Load(data)
		if errors.Is(err, costmodel.ErrNewer) {
			return fmt.Errorf("%w; %w", err, state.ErrKeep)
		}
		return err
	})
	if err != nil {
		// To go on with no model would soon overwrite the one that is there.
		k.host.config.Log.Error(fmt.Sprintf("%s cannot attach: %v; mend that, or use `phost model reset`", j.name, err), "job", j.name)
		return errors.New("the job's saved model cannot be read; the server's log says why")
	}
	return nil
}

func (k *keeper) saveAll() {
	for _, j := range k.host.attachments() {
		k.save(j)
	}
}

func (k *keeper) save(j *job) {
	if k.folder == nil || j.name == "" {
		return
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	revision := j.teacher.Revision()
	learned := slices.DeleteFunc(slices.Clone(k.host.namesakes(j.name)), func(other *job) bool { return other.teacher.Revision() == 0 })
	if revision == j.saved || speaker(learned) != j {
		return
	}
	err := k.folder.Write(state.Models, j.name, j.teacher.Save())
	switch log := k.host.config.Log; {
	case err != nil && !k.failing:
		log.Warn(fmt.Sprintf("cannot save the model of %s: %v; deciding goes on, and saving will be tried again", j.name, err), "job", j.name)
	case err == nil && k.failing:
		log.Info("saving models again")
	}
	if k.failing = err != nil; k.failing {
		k.failures.Add(1)
	} else {
		j.saved = revision
	}
}

// reset forgets what was learned under a name, on disk and in each attachment.
func (k *keeper) reset(name string) (subjects []string, deleted bool, err error) {
	k.host.seating.Lock() // or a job that is attaching could bring it back
	defer k.host.seating.Unlock()
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.folder != nil {
		if deleted, err = k.folder.Remove(state.Models, name); err != nil {
			return nil, false, err
		}
	}
	for _, j := range k.host.namesakes(name) {
		j.teacher.Reset()
		j.saved, subjects = j.teacher.Revision(), append(subjects, j.subject)
	}
	return subjects, deleted, nil
}
