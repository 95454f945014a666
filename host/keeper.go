package host

import (
	"cmp"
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

// A learner is a model of a job's. [costmodel.Teacher] says what the methods mean.
type learner interface {
	Save() []byte
	Load([]byte) error
	Reset()
	Revision() uint64
	Batches() (all, own uint64)
}

// A keeper saves one kind of model for each job's name. Attachments of one name learn apart. The
// oldest that is at work is the one saved, so a newcomer cannot spoil it, and no model
// replaces one that has learned from more batches.
type keeper struct {
	host    *Host
	folder  *state.Folder // or nil
	kind    state.Kind
	modelOf func(*job) learner

	failures atomic.Int64

	mu      sync.Mutex        // held while a model's file changes
	batches map[string]uint64 // in the file of each name that is attached
	saved   map[*job]uint64   // revisions
	failing bool
}

// speaker returns the attachment that speaks for a name, or nil if none has learned
// anything. One that has been silent for longer than patience gives way.
func (k *keeper) speaker(name string, patience time.Duration) *job {
	jobs := slices.DeleteFunc(slices.Clone(k.host.namesakes(name)), func(j *job) bool {
		_, own := k.modelOf(j).Batches()
		return own == 0
	})
	if i := slices.IndexFunc(jobs, func(j *job) bool { return j.idle() < patience }); i >= 0 {
		return jobs[i]
	}
	if len(jobs) == 0 {
		return nil
	}
	return slices.MinFunc(jobs, func(a, b *job) int { return cmp.Compare(a.idle(), b.idle()) })
}

// leads reports whether a job knows as much as its name's file. The keeper is locked.
func (k *keeper) leads(j *job) (batches uint64, ok bool) {
	batches, _ = k.modelOf(j).Batches()
	return batches, batches >= k.batches[j.name]
}

// restore gives a new job the most that was learned under its name.
func (k *keeper) restore(j *job) error {
	if j.name == "" {
		return nil
	}
	if other := k.speaker(j.name, quietAfter); other != nil {
		k.mu.Lock()
		_, leads := k.leads(other)
		k.mu.Unlock()
		if leads {
			return k.modelOf(j).Load(k.modelOf(other).Save())
		}
	}
	if k.folder == nil {
		return nil
	}
	_, err := k.folder.Read(k.kind, j.name, func(data []byte) error {
		err := k.modelOf(j).Load(data)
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
	k.mu.Lock()
	defer k.mu.Unlock()
	if batches, leads := k.leads(j); leads {
		k.batches[j.name] = batches
	}
	return nil
}

func (k *keeper) forget(j *job) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if delete(k.saved, j); len(k.host.namesakes(j.name)) == 0 {
		delete(k.batches, j.name)
	}
}

func (k *keeper) save(j *job, patience time.Duration) {
	if k.folder == nil || j.name == "" {
		return
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	revision := k.modelOf(j).Revision()
	batches, leads := k.leads(j)
	if revision == k.saved[j] || !leads || k.speaker(j.name, patience) != j {
		return
	}
	err := k.folder.Write(k.kind, j.name, k.modelOf(j).Save())
	switch log := k.host.config.Log; {
	case err != nil && !k.failing:
		log.Warn(fmt.Sprintf("cannot save the model of %s: %v; deciding goes on, and saving will be tried again", j.name, err), "job", j.name)
	case err == nil && k.failing:
		log.Info("saving models again")
	}
	if k.failing = err != nil; k.failing {
		k.failures.Add(1)
	} else {
		k.saved[j], k.batches[j.name] = revision, batches
	}
}

// reset says whether there was a file.
func (k *keeper) reset(name string) (deleted bool, err error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.folder != nil {
		if deleted, err = k.folder.Remove(k.kind, name); err != nil {
			return false, err
		}
	}
	delete(k.batches, name)
	for _, j := range k.host.namesakes(name) {
		k.modelOf(j).Reset()
		k.saved[j] = k.modelOf(j).Revision()
	}
	return deleted, nil
}
