package cli

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/phost-project/phost/abi/engine"
	"github.com/phost-project/phost/host/internal/core"
	"github.com/phost-project/phost/host/internal/hook/all"
	"github.com/phost-project/phost/policies"
)

// thousandTasks returns a chain of ten operators, to go on 32 nodes of two sizes. Each task sends
// to so many of the next operator's.
func thousandTasks(fanOut int) *engine.Cluster {
	const width = 100
	random, c := rand.New(rand.NewPCG(1, 1)), new(engine.Cluster)
	for i := range 32 {
		size := float64(1 + i%2)
		c.Nodes = append(c.Nodes, &engine.Node{Name: fmt.Sprint("node", i), Cpu: 4 * size, MemoryMb: new(8192 * size)})
	}
	for i := range 10 * width {
		c.Tasks = append(c.Tasks, &engine.Task{Name: fmt.Sprint("task", i), Cpu: new(0.02 + 0.24*random.Float64()), MemoryMb: new(64 + 256*random.Float64())})
		if i < width {
			continue
		}
		for _, from := range random.Perm(width)[:fanOut] {
			c.Traffic = append(c.Traffic, &engine.Traffic{From: c.Tasks[i/width*width-width+from].Name, To: c.Tasks[i].Name, TuplesPerSecond: 10 + 100*random.ExpFloat64()})
		}
	}
	return c
}

// scheduler returns a function that asks a host's policy about a cluster.
func scheduler(t testing.TB, c core.Config) func(*engine.Cluster) *engine.DecideResponse {
	c.Shipped = policies.Shipped()
	h := must(core.New(c, all.Hooks(nil)))
	t.Cleanup(h.Close)
	job, batch := must(h.Attach(t.Context(), &engine.AttachRequest{Name: "cluster"})).Job, uint64(0)
	return func(cluster *engine.Cluster) *engine.DecideResponse {
		batch++
		r := must(h.Decide(t.Context(), &engine.DecideRequest{Job: job, Batch: batch, TimeSeconds: new(float64(batch)), Hook: &engine.DecideRequest_Schedule{Schedule: cluster}}))
		if r.ChosenBy == "fallback" || len(r.GetSchedule().Unplaced) > 0 {
			t.Fatalf("%s left %d tasks out: %s", r.ChosenBy, len(r.GetSchedule().Unplaced), r.Reason)
		}
		return r
	}
}

func TestPcstreamPlacesAThousandTasksWithinItsFuelAndAlikeInWasm(t *testing.T) {
	slow(t)
	// A unit of fuel counts as 1 ns, so this is 3 million units.
	const fuel = 3 * time.Millisecond
	wasm := scheduler(t, core.Config{Policies: []string{guest("pcstream.wasm")}, Simulate: true, Deadline: fuel})
	native := scheduler(t, core.Config{Policies: []string{"pcstream"}, Simulate: true, Deadline: time.Minute})
	for _, fanOut := range []int{2, 10, 30} {
		cluster := thousandTasks(fanOut)
		if a, b := wasm(cluster), native(cluster); !maps.Equal(a.GetSchedule().Assignment, b.GetSchedule().Assignment) {
			t.Errorf("with %d rows, Wasm has %s; compiled in, %s", len(cluster.Traffic), a.Reason, b.Reason)
		}
	}
}

func TestPcstreamWeighsMovingAThousandTasksWithinTheDefaultDeadline(t *testing.T) {
	slow(t)
	const fuel = 5 * time.Millisecond // what 50 ms on the clock allow
	cluster := thousandTasks(10)
	even := scheduler(t, core.Config{Policies: []string{"even"}, Simulate: true})(cluster).GetSchedule()
	cluster.MoveSeconds, cluster.LatencySeconds = new(10.0), new(1.0)
	for _, task := range cluster.Tasks {
		task.Node = even.Assignment[task.Name]
	}
	wasm := scheduler(t, core.Config{Policies: []string{guest("pcstream.wasm")}, Simulate: true, Deadline: fuel})(cluster)
	native := scheduler(t, core.Config{Policies: []string{"pcstream"}, Simulate: true})(cluster)
	if got := wasm.GetSchedule().Assignment; maps.Equal(got, even.Assignment) || !maps.Equal(got, native.GetSchedule().Assignment) {
		t.Errorf("Wasm has %s; compiled in, %s", wasm.Reason, native.Reason)
	}
}

// BenchmarkThousandTasks times whole decisions. Even does next to nothing, so its time is
// that of checking, encoding and decoding the request.
func BenchmarkThousandTasks(b *testing.B) {
	for _, policy := range []string{"even", "pcstream"} {
		for _, fanOut := range []int{2, 10, 30, 100} {
			cluster := thousandTasks(fanOut)
			b.Run(fmt.Sprintf("%s/rows=%d", policy, len(cluster.Traffic)), func(b *testing.B) {
				ask := scheduler(b, core.Config{Policies: []string{guest(policy + ".wasm")}, Deadline: time.Minute})
				for b.Loop() {
					ask(cluster)
				}
			})
		}
	}
}

func TestPcstreamBeatsEvenOnTopNOnceSettled(t *testing.T) {
	slow(t)
	// Half an hour's rise, which is six times as steep as the default ramp, and then a level rate.
	trace := "rate\n"
	for minute := range 50 {
		trace += fmt.Sprintln(1000 + 4000*min(minute, 30)/30)
	}
	path := filepath.Join(t.TempDir(), "rise.csv")
	if err := os.WriteFile(path, []byte(trace), 0o600); err != nil {
		t.Fatal(err)
	}
	for seed := 1; seed <= 5; seed++ {
		under := func(policy string) result {
			return run(t, 0, "-w", "topn", "-p", policy, "--seed", seed, "--rate", path, "--step", "1m", "--warmup", "40m")
		}
		ours, even := under("pcstream"), under("even")
		if ours.MeanLatencyMs >= even.MeanLatencyMs || ours.Throughput < even.Throughput-1e-6 || ours.ActiveNodes >= even.ActiveNodes {
			t.Errorf("seed %d: pcstream has %s\nand even %s", seed, ours.stdout, even.stdout)
		}
	}
}

func TestPcstreamsPausesDoNoHarmOverAWholeRun(t *testing.T) {
	long(t)
	for _, c := range []struct {
		network string
		peak    int
		most    float64 // of even's latency
	}{{"network-high", 5000, 1.05}, {"network-low", 5000, 1.05}, {"network-low", 7500, 0.01}} {
		under := func(policy string) result {
			return run(t, 0, "-w", "topn", "-p", policy, "--cluster", clusterExample(t, c.network), "--peak", c.peak)
		}
		if ours, even := under("pcstream"), under("even"); ours.MeanLatencyMs > c.most*even.MeanLatencyMs {
			t.Errorf("pcstream has %s\nand even %s", ours.stdout, even.stdout)
		}
	}
}

func TestSteadyRateOnTopNCausesNoMigration(t *testing.T) {
	slow(t)
	for seed, rate := range []int{1000, 2000, 3000, 4000, 5000} {
		r := run(t, 0, "-w", "topn", "-p", "pcstream", "--seed", seed+1, "--rate", rate, "--duration", "40m", "--warmup", "2m")
		if r.Migrations > 0 {
			t.Errorf("%d migrations at %d tuples a second", r.Migrations, rate)
		}
	}
}

func TestSchedulersRunTopNAlikeInWasmAndCompiledIn(t *testing.T) {
	slow(t)
	for _, policy := range []string{"pcstream", "tcstorm"} {
		figures := func(policy string) string {
			return between(run(t, 0, "-w", "topn", "-p", policy, "--rate", "wave", "--duration", "25m").stdout, "tuples", "wall")
		}
		if native, wasm := figures(policy), figures(policy+".wasm"); native != wasm {
			t.Errorf("compiled in:\n%s\nin Wasm:\n%s", native, wasm)
		}
	}
}
