package cluster

import (
	"context"
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/phost-project/phost/abi/engine"
	"github.com/phost-project/phost/host/internal/bench/batch"
	"github.com/phost-project/phost/host/internal/core"
	"github.com/phost-project/phost/internal/badinput"
)

// A scheduler is a host that assigns tasks by the second, and keeps the reports.
type scheduler struct {
	core.EngineService // of which the bench calls only Decide and Report

	answers  map[float64]map[string]string
	clusters map[float64]*engine.Cluster
}

func (s *scheduler) Report(_ context.Context, r *engine.ReportRequest) (*engine.ReportResponse, error) {
	s.clusters[r.GetTimeSeconds()] = proto.CloneOf(r.GetSchedule())
	return new(engine.ReportResponse), nil
}

func (s *scheduler) Decide(_ context.Context, r *engine.DecideRequest) (*engine.DecideResponse, error) {
	return &engine.DecideResponse{Hook: &engine.DecideResponse_Schedule{Schedule: &engine.Schedule{Assignment: s.answers[r.GetTimeSeconds()]}}}, nil
}

const fork = `hook = "schedule"
stage = [
	{name = "a", cost = "100us", variability = 0, outputs = {b = 2}},
	{name = "b", cost = "100us", variability = 0, parallelism = 2, memory_mb = 100, state_mb = 50}]`

// schedule runs the fork for 200 s at 1,000 tuples a second. It starts with b-2 alone on node-2.
func schedule(t *testing.T, cluster string, seed uint64, later map[float64]map[string]string) (map[float64]*engine.Cluster, Tuples, Figures) {
	t.Helper()
	s := &scheduler{clusters: map[float64]*engine.Cluster{}, answers: map[float64]map[string]string{0: {"a-1": "node-1", "b-1": "node-1", "b-2": "node-2"}}}
	for at, assignment := range later {
		s.answers[at] = assignment
	}
	job, c := parse(t, fork, cluster)
	e := New(Options{Topology: job, Cluster: c, Seed: seed, Traffic: constant(1000), Duration: 200 * time.Second, MaxLatency: func(time.Duration) *float64 { return nil }})
	if err := e.Run(t.Context(), batch.Attachment{Host: s, Between: func(time.Duration) error { return nil }}, nil); err != nil {
		t.Fatal(err)
	}
	tuples, figures, _ := e.Figures()
	return s.clusters, tuples, figures
}

func TestTasksAreReportedOnlyAsTheyAreMeasured(t *testing.T) {
	reports, _, f := schedule(t, strings.Replace(ideal, `cost = "0s"`, `cost = "50us"`, 1), 1, nil)
	first, next := reports[0], reports[10]
	for _, task := range first.Tasks {
		if task.Node != "" || task.Cpu != nil || task.MemoryMb != nil {
			t.Errorf("before it ran, a task is %v", task)
		}
	}
	if len(first.Nodes) != 11 || len(first.Tasks) != 3 || first.Traffic != nil || first.LatencySeconds != nil || first.GetMoveSeconds() != 10 || len(next.Traffic) != 2 {
		t.Fatalf("the first reports are %v and %v", first, next)
	}
	// Both ends pay for the 1,000 tuples a second that change nodes.
	for i, want := range []struct{ cpu, memoryMB float64 }{{0.15, 256}, {0.1, 125}, {0.15, 125}} {
		near(t, next.Tasks[i].Name+"'s CPU", next.Tasks[i].GetCpu(), want.cpu, 1e-9)
		near(t, next.Tasks[i].Name+"'s memory", next.Tasks[i].GetMemoryMb(), want.memoryMB, 1e-9)
	}
	near(t, "the traffic to a task", next.Traffic[1].TuplesPerSecond, 1000, 1e-9)
	near(t, "the remote share", f.RemoteShare, 0.5, 1e-9)
	near(t, "utilisation", f.Utilisation, (0.25+0.15)/2, 1e-9)
	if f.Migrations != 0 || f.PausedSeconds != 0 || f.ActiveNodes != 2 || f.Nodes[0].Tasks != 2 {
		t.Errorf("the first placement gave %+v and %+v", f, f.Placed)
	}
}

func TestAMoveCostsItsBacklogWhereverThatWaits(t *testing.T) {
	for _, buffer := range []string{"100", "3000", "1e6"} {
		cluster := "buffer = " + buffer + ideal + "node = [{count = 3, cores = 4, memory_mb = 4096}]"
		reports, tuples, f := schedule(t, cluster, 1, map[float64]map[string]string{100: {"a-1": "node-1", "b-2": "node-3"}})
		if task := reports[110].Tasks[2]; f.Migrations != 1 || f.PausedSeconds != 10 || task.Node != "node-3" || task.GetCpu() != reports[100].Tasks[2].GetCpu() {
			t.Errorf("the move gave %+v, %+v and %v", f, f.Placed, task)
		}
		near(t, "throughput", tuples.Throughput, 1000, 1e-9)
		near(t, "the remote share", f.RemoteShare, 0.5, 0.001)
		// Results wait 10 s, and drain in 1.1 s more: all of them, or else the half that is b-2's.
		// Its new node is empty, so no other task restarts.
		all := 1e3 * (10 * 11.1 / 2) / 200
		if want, exact := map[string]float64{"100": all, "1e6": all / 2}[buffer]; exact {
			near(t, "with a buffer of "+buffer+", the mean latency", tuples.MeanLatencyMs, want, 0.05)
		} else if tuples.MeanLatencyMs < all/2 || tuples.MeanLatencyMs > all {
			t.Errorf("with a buffer of %s, the mean latency is %v ms", buffer, tuples.MeanLatencyMs)
		}
	}
}

func TestAMoveRestartsTheTasksAtBothEndsAndNoOthers(t *testing.T) {
	const six = `hook = "schedule"
		stage = [{name = "a", cost = "100us", parallelism = 6}]`
	for _, lost := range []bool{false, true} {
		s := start(t, six, ideal, constant(1000)).deal(3)
		want := []int64{10, 10, 0, 10, 10, 0}
		if lost {
			s.tasks[0].starts, want = never, []int64{10, 0, 0, 0, 0, 0}
		}
		s.move(0, 1)
		for i, task := range s.tasks {
			if task.starts != want[i] {
				t.Errorf("with lost = %v, task %d starts at %d s, want %d", lost, i, task.starts, want[i])
			}
		}
	}
}

func TestALostNodesTasksWaitForAnother(t *testing.T) {
	const events = `node = [{count = 3, cores = 4, memory_mb = 4096}]
		event = [{at = "70s", join = 3}, {at = "45s", lose = 2}, {at = "90s", join = 2}]`
	reports, tuples, f := schedule(t, ideal+events, 1, map[float64]map[string]string{60: {"b-2": "node-2"}, 100: {"b-2": "node-3"}})
	for at, want := range map[float64]struct {
		nodes int
		node  string
	}{40: {2, "node-2"}, 50: {1, ""}, 70: {2, ""}, 90: {3, ""}, 110: {3, "node-3"}} {
		if c := reports[at]; len(c.Nodes) != want.nodes || c.Tasks[2].Node != want.node || c.Tasks[2].Cpu == nil {
			t.Errorf("at %v s the cluster is %v", at, c)
		}
	}
	if f.Migrations != 1 || f.PausedSeconds != 65 || f.Backlog != 0 || f.Unplaced != 0 {
		t.Errorf("the figures are %+v and %+v", f, f.Placed)
	}
	near(t, "throughput", tuples.Throughput, 1000, 1e-9)
	near(t, "active nodes", f.ActiveNodes, 2-55.0/200, 1e-9)
	if _, _, f = schedule(t, ideal+events, 1, nil); f.Unplaced != 1 || f.Backlog < 100_000 {
		t.Errorf("with no new node, the figures are %+v and %+v", f, f.Placed)
	}
}

func TestTheSeedDecidesAScheduledRun(t *testing.T) {
	play := func(seed uint64) []any {
		reports, tuples, f := schedule(t, "", seed, nil)
		return []any{tuples, f, reports[100].String()}
	}
	if a, b, other := play(1), play(1), play(2); !reflect.DeepEqual(a, b) || a[2] == other[2] {
		t.Errorf("seeds 1, 1 and 2 gave\n%v\n%v\n%v", a, b, other)
	}
}

func TestMistakenEventsAreRefusedByName(t *testing.T) {
	for events, want := range map[string]string{
		`{lose = 1}`:                                   "event 1: it needs a time",
		`{at = "1h", lose = 1, join = 2}`:              "either lose or join",
		`{at = "1h", lose = 3}`:                        "the node is 3; give from 1 to 2",
		`{at = "-1h", lose = 1}`:                       "at is -1h",
		`{at = "2h", lose = 1}, {at = "1h", lose = 1}`: "lost at 2h0m0s, but is gone",
		`{at = "1h", join = 1}, {at = "2h", join = 1}`: "is there already",
		`{at = "1h", lose = 1}, {at = "2h", lose = 2}`: "no node is left at 2h",
		`{at = "1h", join = 1}, {at = "2h", join = 2}`: "every node joins later",
	} {
		text := "node = [{count = 2, cores = 1, memory_mb = 1}]\nevent = [" + events + "]"
		if _, err := parseCluster("c.toml", []byte(text), &Topology{Scheduled: true}); !errors.Is(err, badinput.Err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", events, err, want)
		}
	}
}
