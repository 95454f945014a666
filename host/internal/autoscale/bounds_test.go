package autoscale_test

import (
	"testing"
	"time"

	"github.com/phost-project/phost/host/internal/core/rollout"
)

func TestTiedOperatorsStayEqual(t *testing.T) {
	r := start(t, "wish", acting)
	j := r.submit("words", 2, 100)
	j.count.TiedTo, j.count.MaxParallelism, wishes[split] = []string{split}, 4, 6
	r.run(2 * time.Minute)
	wishes[count] = 1
	r.run(5 * time.Minute)
	r.expectRequests("[1 4 4]")
}

func TestSlotsAreNotPromisedTwice(t *testing.T) {
	t.Run("to two jobs", func(t *testing.T) {
		r := start(t, "wish", acting)
		r.submit("a", 2, 100)
		r.submit("b", 2, 100)
		wishes[split] = 6
		r.run(3 * time.Minute)
		r.expectRequests("[1 6 2]")
	})
	t.Run("while nodes start", func(t *testing.T) {
		r := start(t, "wish", acting)
		r.slots, r.growth = 4, 4
		r.submit("a", 2, 100)
		r.submit("b", 2, 100)
		wishes[split] = 6
		r.run(3 * time.Minute)
		r.expectRequests("[1 6 2]")
		r.slots = 8 // they have started, and as many more could
		r.run(2 * time.Minute)
		r.expectRequests("[1 6 2]", "[1 6 2]")
	})
	t.Run("to two sharing groups", func(t *testing.T) {
		r := start(t, "wish", acting)
		r.submit("a", 2, 100).count.SlotGroup = "other"
		wishes[split], wishes[count] = 6, 6
		r.run(3 * time.Minute)
		r.expectRequests("[1 4 4]")
	})
}

func TestAPinnedOperatorKeepsItsParallelismAndSoDoesOneTiedToIt(t *testing.T) {
	for name, c := range map[string]struct {
		settings rollout.JobSettings
		pinned   bool
		want     string
	}{
		"pinned":          {acting, true, "[1 1 3]"},
		"under a minimum": {within(rollout.Bounds{MinParallelism: 2}), true, "[1 1 3]"},
		"not pinned":      {acting, false, "[4 4 3]"},
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t, "wish", c.settings)
			j := r.submit("words", 1, 50)
			if j.source.MaxParallelism, j.split.TiedTo = 128, []string{source}; c.pinned {
				j.source.Pinned = "might each send every record"
			}
			wishes[source], wishes[split], wishes[count] = 2, 4, 3
			r.run(5 * time.Minute)
			if r.expectRequests(c.want); c.pinned {
				r.expectLogged("might each send every record", 1)
			}
		})
	}
}

func TestAnExcludedOperatorNeitherGrowsNorShrinks(t *testing.T) {
	r := start(t, "wish", acting)
	j := r.submit("words", 2, 100)
	r.exclude("count*", "spilt")
	wishes[split], wishes[count] = 4, 1
	r.run(5 * time.Minute)
	r.expectRequests("[1 4 2]")
	r.expectLogged("no vertex has that name or id", 1)

	r.exclude(j.split.ID)
	wishes[split] = 6
	r.run(5 * time.Minute)
	r.expectRequests("[1 4 2]", "[1 4 1]")
}

func TestAnExcludedOperatorHoldsOneTiedToIt(t *testing.T) {
	r := start(t, "wish", acting)
	r.submit("words", 2, 100).count.TiedTo = []string{split}
	r.exclude(split)
	for _, wishes[count] = range []int{4, 1} {
		r.run(3 * time.Minute)
	}
	r.expectRequests()
	if op := r.told(count); op.MinParallelism != 2 || op.MaxParallelism != 2 {
		t.Errorf("the policy is told that it may have %d to %d tasks", op.MinParallelism, op.MaxParallelism)
	}
}

func (r *rig) exclude(operators ...string) {
	r.SetJobSettings(rollout.JobSettings{Acting: true, ExcludedVertices: operators})
}

func TestAnOperatorMayHaveWhatItsLimitAndTheSlotsAllow(t *testing.T) {
	r := start(t, "wish", observing)
	r.slots = 5
	r.submit("words", 2, 100).count.MaxParallelism = 4
	r.run(time.Minute)
	for name, want := range map[string]uint32{source: 1, split: 5, count: 4} {
		if got := r.told(name).MaxParallelism; got != want {
			t.Errorf("%s may have %d tasks, and not %d", name, got, want)
		}
	}
}
