package core

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/phost-project/phost/host/internal/core/rollout"
	"github.com/phost-project/phost/host/internal/core/team"
)

func TestAnyOrderOfLimitsCanBeReadBackAndKeepsTheAdministrators(t *testing.T) {
	configured, err := rollout.New(rollout.Rule{MinParallelism: 2, MaxParallelism: 8}, nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var l limits
		var commands []string
		for range 10 {
			by, job := &team.Team{Name: "own"}, "a"
			if random.IntN(2) == 0 {
				by, job = nil, []string{"", "a"}[random.IntN(2)]
			}
			rule := rollout.Rule{MinParallelism: random.IntN(2) * random.IntN(10), MaxParallelism: random.IntN(2) * random.IntN(10)}
			next, err := l.with(by, job, rule, configured)
			if err != nil {
				continue
			}
			l, commands = next, append(commands, fmt.Sprint(by != nil, " ", describeLimits(job, rule)))
			allowed, rules := configured.With(l.ByAdmin).For("a"), configured.With(l.inForce(configured))
			if got := rules.For("a"); l.check() != nil || rules.Check() != nil ||
				got.MinParallelism < allowed.MinParallelism || got.MaxParallelism > allowed.MaxParallelism {
				t.Fatalf("after %q, the job has %d to %d tasks: %v, %v", commands, got.MinParallelism, got.MaxParallelism, l.check(), rules.Check())
			}
		}
	}
}
