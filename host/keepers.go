package host

import (
	"time"

	"github.com/phost-project/phost/host/internal/state"
)

// keepers has one for each kind of model that a job has.
type keepers struct {
	host *Host
	all  []*keeper
}

func newKeepers(h *Host, folder *state.Folder) keepers {
	of := func(kind state.Kind, modelOf func(*job) learner) *keeper {
		return &keeper{host: h, folder: folder, kind: kind, modelOf: modelOf, batches: map[string]uint64{}, saved: map[*job]uint64{}}
	}
	return keepers{h, []*keeper{
		of(state.Models, func(j *job) learner { return j.teacher }),
		of(state.Capacity, func(j *job) learner { return j.capacity }),
		of(state.History, func(j *job) learner { return j.history }),
	}}
}

func (ks keepers) restore(j *job) error {
	for _, k := range ks.all {
		if err := k.restore(j); err != nil {
			return err
		}
	}
	return nil
}

func (ks keepers) saveAll() {
	for _, j := range ks.host.attachments() {
		ks.save(j, quietAfter)
	}
}

// saveLast is for a job that is leaving, and so cannot wait to see whether an older
// namesake has crashed. One that has been silent all this job's life is taken to have.
func (ks keepers) saveLast(j *job) { ks.save(j, min(quietAfter, time.Since(j.attached))) }

func (ks keepers) save(j *job, patience time.Duration) {
	for _, k := range ks.all {
		k.save(j, patience)
	}
}

// forget follows a job's leaving.
func (ks keepers) forget(j *job) {
	for _, k := range ks.all {
		k.forget(j)
	}
}

// reset forgets what was learned under a name, on disk and in each attachment.
func (ks keepers) reset(name string) (subjects []string, deleted bool, err error) {
	ks.host.seating.Lock() // or a job that is attaching could bring it back
	defer ks.host.seating.Unlock()
	for _, k := range ks.all {
		had, err := k.reset(name)
		if err != nil {
			return nil, false, err
		}
		deleted = deleted || had
	}
	for _, j := range ks.host.namesakes(name) {
		j.rates.Reset()
		subjects = append(subjects, j.subject)
	}
	return subjects, deleted, nil
}

func (ks keepers) failures() (n int) {
	for _, k := range ks.all {
		n += int(k.failures.Load())
	}
	return n
}
