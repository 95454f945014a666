package main

import (
	"reflect"
	"testing"

	"github.com/phost-project/phost/host"
)

func TestScalingBaselinesDecideAlikeInWasmAndCompiledIn(t *testing.T) {
	slow(t)
	for policy, workload := range map[string][]any{"threshold": nil, "ds2": {"-w", "iteration"}} {
		summary := func(source string, seed int) host.Summary {
			s := run(t, 0, join(workload, []any{"-p", source, "--duration", "2h", "--seed", seed})...).Summary
			s.Policies, s.Seed, s.Wall = nil, 0, host.Summary{}.Wall
			return s
		}
		native, wasm, other := summary(policy, 1), summary(policy+".wasm", 1), summary(policy, 2)
		if native.Rescales == 0 || !reflect.DeepEqual(native, wasm) || reflect.DeepEqual(native, other) {
			t.Errorf("%s, compiled in, as Wasm, and with another seed:\n%+v\n%+v\n%+v", policy, native.ClusterSummary, wasm.ClusterSummary, other.ClusterSummary)
		}
	}
}

func TestScalingBaselinesFollowTheLoad(t *testing.T) {
	slow(t)
	for _, workload := range []string{"wordcount", "iteration"} {
		flags := []any{"-w", workload, "--duration", "2h", "--warmup", "1h", "-p"}
		fixed := run(t, 0, join(flags, []any{"fixed", "--rate", "normal:20000"})...)
		if s := run(t, 0, join(flags, []any{"fixed", "--rate", "160000"})...); s.Throughput > 155_000 {
			t.Errorf("%s keeps up with no rescale: %+v", workload, s.ClusterSummary)
		}
		for _, policy := range []string{"threshold", "ds2"} {
			if s := run(t, 0, join(flags, []any{policy, "--rate", "normal:20000"})...); s.WorkerHours > fixed.WorkerHours/2 || s.OverLimitShare > 0.1 {
				t.Errorf("%s on %s, at a low rate: %+v", policy, workload, s.ClusterSummary)
			}
			if s := run(t, 0, join(flags, []any{policy, "--rate", "160000"})...); s.Throughput < 158_000 {
				t.Errorf("%s on %s, at a high rate: %+v", policy, workload, s.ClusterSummary)
			}
		}
	}
}
