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

// A keeper saves a model for each job's name. Attachments of one name learn apart. The
// oldest that is at work is the one saved, so a newcomer cannot spoil it, and no model
// replaces one that has learned from more batches.
type keeper struct {
	host   *Host
	folder *state.Folder // or nil

	failures atomic.Int64

	mu      sync.Mutex        // held while a model's file changes
	batches map[string]uint64 // in the file of each name that is attached
	failing bool
}

// speaker returns the attachment that speaks for a name, or nil if none has learned
// anything. One that has been silent for longer than patience gives way.
func (k *keeper) speaker(name string, patience time.Duration) *job {
	jobs := slices.DeleteFunc(slices.Clone(k.host.namesakes(name)), func(j *job) bool {
		_, own := j.teacher.Batches()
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
	batches, _ = j.teacher.Batches()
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
			return j.teacher.Load(other.teacher.Save())
		}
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
	k.mu.Lock()
	defer k.mu.Unlock()
	if batches, leads := k.leads(j); leads {
		k.batches[j.name] = batches
	}
	return nil
}

func (k *keeper) saveAll() {
	for _, j := range k.host.attachments() {
		k.save(j, quietAfter)
	}
}

// saveLast is for a job that is leaving, and so cannot wait to see whether an older
// namesake has crashed. One that has been silent all this job's life is taken to have.
func (k *keeper) saveLast(j *job) { k.save(j, min(quietAfter, time.Since(j.attached))) }

// forget follows a job's leaving.
func (k *keeper) forget(name string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if len(k.host.namesakes(name)) == 0 {
		delete(k.batches, name)
	}
}

func (k *keeper) save(j *job, patience time.Duration) {
	if k.folder == nil || j.name == "" {
		return
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	revision := j.teacher.Revision()
	batches, leads := k.leads(j)
	if revision == j.saved || !leads || k.speaker(j.name, patience) != j {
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
		j.saved, k.batches[j.name] = revision, batches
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
	delete(k.batches, name)
	for _, j := range k.host.namesakes(name) {
		j.teacher.Reset()
		j.saved, subjects = j.teacher.Revision(), append(subjects, j.subject)
	}
	return subjects, deleted, nil
}
