package cli

import (
	"maps"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/phost-project/phost/host/internal/core"
)

func TestPcstreamPlusPartitionsAlikeInWasmAndCutsLessThanPcstream(t *testing.T) {
	long(t)
	// A unit of fuel counts as 1 ns but takes about 10, so this is 5 s: well within `decide`'s deadline.
	const fuel = 500 * time.Millisecond
	cluster := thousandTasks(10)
	under := func(policy string) core.Config {
		return core.Config{Policies: []string{policy}, Simulate: true, Deadline: fuel}
	}
	wasm := scheduler(t, under(guest("pcstream-plus.wasm")))(cluster)
	native := scheduler(t, under("pcstream-plus"))(cluster)
	if !maps.Equal(wasm.GetSchedule().Assignment, native.GetSchedule().Assignment) {
		t.Errorf("Wasm has %s; compiled in, %s", wasm.Reason, native.Reason)
	}
	if paper := scheduler(t, under("pcstream"))(cluster); native.GetSchedule().RemoteTuplesPerSecond >= paper.GetSchedule().RemoteTuplesPerSecond {
		t.Errorf("pcstream-plus has %s; pcstream, %s", native.Reason, paper.Reason)
	}
}

func TestPcstreamPlusRevisesAThousandTasksWithinTheDefaultDeadline(t *testing.T) {
	slow(t)
	const fuel = 5 * time.Millisecond // what 50 ms on the clock allow
	for _, fanOut := range []int{2, 30} {
		cluster := thousandTasks(fanOut)
		even := scheduler(t, core.Config{Policies: []string{"even"}, Simulate: true})(cluster).GetSchedule()
		cluster.MoveSeconds = new(0.0) // so that any gain repays it
		for _, task := range cluster.Tasks {
			task.Node = even.Assignment[task.Name]
		}
		r := scheduler(t, core.Config{Policies: []string{guest("pcstream-plus.wasm")}, Simulate: true, Deadline: fuel})(cluster)
		if maps.Equal(r.GetSchedule().Assignment, even.Assignment) {
			t.Errorf("with %d rows nothing moved: %s", len(cluster.Traffic), r.Reason)
		}
	}
}

func TestPcstreamPlusRunsTopNAlikeInWasmAndCompiledIn(t *testing.T) {
	slow(t)
	figures := func(policy string) string {
		return between(run(t, 0, "-w", "topn", "-p", policy, "--rate", "wave", "--peak", 5000, "--duration", "15m").stdout, "tuples", "wall")
	}
	if native, wasm := figures("pcstream-plus"), figures("pcstream-plus.wasm"); native != wasm {
		t.Errorf("compiled in:\n%s\nin Wasm:\n%s", native, wasm)
	}
}

func TestPcstreamPlusIsNoSlowerThanEvenOverAWholeRunOnFewerNodes(t *testing.T) {
	long(t)
	for _, network := range []string{"network-high", "network-low"} {
		under := func(policy string) result {
			return run(t, 0, "-w", "topn", "-p", policy, "--cluster", clusterExample(t, network))
		}
		if ours, even := under("pcstream-plus"), under("even"); ours.MeanLatencyMs > even.MeanLatencyMs || ours.ActiveNodes >= even.ActiveNodes {
			t.Errorf("pcstream-plus has %s\nand even %s", ours.stdout, even.stdout)
		}
	}
}

func TestPcstreamPlusHasLowerP99WithHalfTheMigrationsOnARealTrace(t *testing.T) {
	long(t)
	data := os.Getenv("PHOST_DATA")
	if data == "" {
		t.Skip("needs PHOST_DATA")
	}
	flags := []any{"-w", "topn", "--rate", filepath.Join(data, "rates/nab/nyc_taxi.csv"), "--step", "1m", "--peak", 5000, "--duration", "4h", "--seed", 2}
	under := func(policy ...any) result {
		return run(t, 0, join(flags, []any{"-p"}, policy)...)
	}
	if ours, paper := under("pcstream-plus"), under("pcstream", "--set", "pcstream.horizon=0s"); ours.P99LatencyMs >= paper.P99LatencyMs || 2*ours.Migrations > paper.Migrations {
		t.Errorf("pcstream-plus has %s\nand pcstream %s", ours.stdout, paper.stdout)
	}
}
