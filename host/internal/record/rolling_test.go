package record

import (
	"bufio"
	"crypto/rand"
	"fmt"
	"log/slog"
	mathrand "math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/phost-project/phost/abi"
	"github.com/phost-project/phost/host/internal/core/pipeline"
	"github.com/phost-project/phost/host/internal/core/policy"
	"github.com/phost-project/phost/host/internal/hook/place"
)

var quiet = slog.New(slog.DiscardHandler)

// A fleet is jobs that take turns, each with its own instance and its own plan of six operators.
type fleet struct {
	entries []pipeline.Entry
	turn    int
}

func newFleet(jobs, moduleBytes int) *fleet {
	decider := &policy.Policy{Name: "mine", Code: policy.Code{Source: "mine.wasm", Runtime: policy.Wazero, SHA256: "abc"}}
	if moduleBytes > 0 {
		decider.Wasm = make([]byte, moduleBytes)
		must(rand.Read(decider.Wasm))
	}
	f, typical := new(fleet), place.Hook.Trials()[0].Request
	for job := range jobs {
		request, reply := *typical, &abi.Reply{Place: &abi.PlaceProposal{Devices: make([]uint32, 6)}}
		request.ShapeId = uint64(job + 1)
		f.entries = append(f.entries, pipeline.Entry{
			Hook: place.Hook, Subject: fmt.Sprint("payments#", job), Request: &request, ChosenBy: "mine", Action: reply,
			Answer: policy.Answer{Policy: decider, Instance: &policy.Origin{Policy: decider, Cause: policy.Started}, Reply: reply},
		})
	}
	return f
}

func (f *fleet) decide(r *Recorder, decisions int) {
	for range decisions {
		e := f.entries[f.turn%len(f.entries)]
		request := *e.Request
		request.Sequence, e.Batch, e.Request = uint64(f.turn/len(f.entries)+1), uint64(f.turn), &request
		r.Decision(e)
		f.turn++
	}
}

func records(dir string) []string { return must(filepath.Glob(filepath.Join(dir, "phost-*Z.db"))) }

func folderBytes(dir string) (total int64) {
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		if info, err := e.Info(); err == nil {
			total += info.Size()
		}
	}
	return total
}

func settle() { time.Sleep(2 * pause); synctest.Wait() }

func TestASeriesStaysWithinItsLimitAndEachFileStandsAlone(t *testing.T) {
	const keep = 2 << 20
	for _, moduleBytes := range []int{0, keep / 5, 2 * keep} {
		t.Run(fmt.Sprint("a module of ", moduleBytes), func(t *testing.T) {
			t.Parallel()
			dir, f, peak := t.TempDir(), newFleet(5, moduleBytes), int64(0)
			var said strings.Builder
			for range 2 { // restarts
				r := must(Rolling(dir, keep, Options{Wait: true, Log: slog.New(slog.NewTextHandler(&said, nil))}))
				r.Fact("phost", "test")
				for range 25 {
					f.decide(r, 20)
					r.push(entry{write: func(*batch) { peak = max(peak, folderBytes(dir)) }}, 0)
				}
				r.Close(nil)
			}
			if total := folderBytes(dir); max(peak, total) > keep || total < keep/3 {
				t.Errorf("%d bytes at the end, and %d at the peak", total, peak)
			}
			wantModules, wantWarnings := 0, 0
			if moduleBytes > keep {
				wantWarnings = 2
			} else if moduleBytes > 0 {
				wantModules = 1
			}
			next, files := 0, records(dir)
			for i, path := range files {
				var first, last, count int
				must(fmt.Sscan(ask(path, `SELECT format('%d %d %d', min(batch), max(batch), count(*)) FROM decisions`), &first, &last, &count))
				if count == 0 { // it was begun for the entry that measures the peak
					continue
				}
				if first == 0 || next > 0 && first != next || last-first+1 != count {
					t.Errorf("file %d has %d batches, %d to %d, after %d", i, count, first, last, next)
				}
				got := ask(path, `SELECT format('%d %d %d %d', (SELECT count(*) FROM pragma_foreign_key_check),
					(SELECT count(*) FROM run WHERE name IN ('phost', 'series', 'ended')), (SELECT count(*) FROM modules), max(continued)) FROM instances`)
				continued := min(first%500, 1) // to each recorder, the instances are new at first
				if got != fmt.Sprintf("0 3 %d %d", wantModules, continued) {
					t.Errorf("file %d: %s", i, got)
				}
				next = last + 1
			}
			if next != 1000 || len(files) > 12 || strings.Count(said.String(), "\n") != wantWarnings {
				t.Errorf("%d files end at %d, and it said:\n%s", len(files), next, &said)
			}
		})
	}
}

func TestRestartsLeaveNoEmptyFilesAndOnlyOurOwnAreDeleted(t *testing.T) {
	dir := t.TempDir()
	others := []string{"mine.db", "phost-20200101T000000,000Z.db", "phost-20200101T000000.000Z.db.bak", "phost-20200101T000000.000Z.sqlite"}
	ours := []string{"phost-20200101T000000.000Z.db", "phost-20200101T000000.000Z.db-shm", "phost-20200101T000000.000Z.db-wal", "phost-20200102T000000.000Z.db-wal"}
	for _, name := range slices.Concat(others, ours) {
		must(0, os.WriteFile(filepath.Join(dir, name), make([]byte, MinKeepBytes), 0o600))
	}
	for range 20 {
		r := must(Rolling(dir, MinKeepBytes, Options{Log: quiet}))
		r.Fact("phost", "test")
		r.Close(map[string]int{})
	}
	var left []string
	for _, e := range must(os.ReadDir(dir)) {
		left = append(left, e.Name())
	}
	if !slices.Equal(left, others) {
		t.Errorf("it left %q", left)
	}
}

func TestNamesSortInOrderThoughTheClockWasSetBack(t *testing.T) {
	dir := t.TempDir()
	must(0, os.WriteFile(filepath.Join(dir, "phost-29990101T000000.000Z.db"), nil, 0o600))
	r := must(Rolling(dir, MinKeepBytes, Options{Log: quiet}))
	report(r, 0, 1, 1)
	r.Close(nil)
	if files := records(dir); len(files) != 2 || ask(files[1], `SELECT count(*) FROM outcomes`) != "1" {
		t.Errorf("got %q", files)
	}
}

func TestAnIdleServersFilesEndAndGrowOld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		r := must(Rolling(dir, 1<<30, Options{KeepFor: 8 * time.Hour, Log: quiet}))
		defer r.Close(nil)
		report(r, 0, 1, 1)
		time.Sleep(62 * time.Minute)
		path := records(dir)[0]
		if ask(path, `SELECT count(*) FROM run WHERE name = 'ended'`) != "1" {
			t.Error("the file is still open")
		}
		must(0, os.Chtimes(path, time.Now(), time.Now())) // the kernel's clock is not the test's
		time.Sleep(7 * time.Hour)
		before := len(records(dir))
		time.Sleep(62 * time.Minute)
		if after := len(records(dir)); before != 1 || after != 0 {
			t.Errorf("%d files, and then %d", before, after)
		}
	})
}

func TestRecordingGoesOnIfTheFolderIsDeleted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := filepath.Join(t.TempDir(), "records")
		r := must(Rolling(dir, 1<<30, Options{Log: quiet}))
		report(r, 0, 1, 1)
		settle()
		must(0, os.RemoveAll(dir))
		report(r, 1, 4, 1)
		r.Close(nil)
		if got := ask(records(dir)[0], `SELECT count(*) FROM outcomes`); got != "3" {
			t.Errorf("%s outcomes", got)
		}
	})
}

func TestWallTimesAreTakenWhenEntriesAreMade(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, path := newRecorder(t)
		start := time.Now().Unix()
		r.push(entry{write: func(*batch) { time.Sleep(time.Hour) }}, 0)
		newFleet(1, 0).decide(r, 1)
		time.Sleep(1500 * time.Millisecond)
		report(r, 0, 1, 1)
		time.Sleep(time.Second)
		r.Event("swap", "mine.wasm", "")
		r.Close(nil)
		if got := ask(path, fmt.Sprintf(`SELECT group_concat(unix_s - %d, ' ') FROM
			(SELECT unix_s FROM decisions UNION ALL SELECT unix_s FROM outcomes UNION ALL SELECT unix_s FROM events)`, start)); got != "0.0 1.5 2.5" {
			t.Error(got)
		}
	})
}

func TestOperatorRunsShowGroups(t *testing.T) {
	r, path := newRecorder(t)
	type object = map[string]any
	operators := []object{{"name": "a", "seconds": 1}, {"name": "b"}, {"name": "c"}}
	for _, detail := range []object{
		{"operators": operators, "groups": []object{{"operators": []string{"b", "c"}, "seconds": 5}}},
		{"operators": operators[:1]},
		{"operators": operators[:1], "groups": nil},
	} {
		r.Outcome(pipeline.Outcome{Hook: place.Hook, Detail: func() object { return detail }})
	}
	r.Close(nil)
	got := ask(path, `SELECT group_concat(format('%s:%s:%s:%s', operator, seconds, group_operators, group_seconds), ' ') FROM operator_runs`)
	if got != `a:1:: b::["b","c"]:5 c::["b","c"]:5 a:1:: a:1::` {
		t.Error(got)
	}
}

func TestRetiredInstancesAreForgotten(t *testing.T) {
	var m weakMap[policy.Origin, bool]
	kept := new(policy.Origin)
	m.put(kept, true)
	for i := range 5000 {
		if m.put(new(policy.Origin), true); i%250 == 0 {
			runtime.GC()
		}
	}
	if len(m.values) > 1000 || !m.get(kept) {
		t.Errorf("%d keys; the live one is there: %v", len(m.values), m.get(kept))
	}
}

// child returns a command that runs the calling test again, with $RECORD_DIR set.
func child(t *testing.T, dir string, wrapper ...string) *exec.Cmd {
	args := slices.Concat(wrapper, []string{os.Args[0], "-test.run=^" + t.Name() + "$"})
	cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
	cmd.Env = append(os.Environ(), "RECORD_DIR="+dir)
	return cmd
}

func TestKillsLeaveASoundSeries(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts and kills many processes")
	}
	if dir := os.Getenv("RECORD_DIR"); dir != "" {
		r, f := must(Rolling(dir, MinKeepBytes, Options{Wait: true, Log: quiet})), newFleet(5, 100<<10)
		f.decide(r, 100)
		r.push(entry{write: func(*batch) { fmt.Println("writing") }}, 0)
		for {
			f.decide(r, 1)
		}
	}
	t.Parallel()
	dir, random, kills, sound := t.TempDir(), mathrand.New(mathrand.NewPCG(1, 2)), 6, 0
	if os.Getenv("PHOST_SOAK") != "" {
		kills = 200
	}
	for range kills {
		cmd := child(t, dir)
		out := bufio.NewReader(must(cmd.StdoutPipe()))
		must(0, cmd.Start())
		must(out.ReadString('\n'))
		time.Sleep(time.Duration(random.IntN(100_000)) * time.Microsecond)
		must(0, cmd.Process.Kill())
		_ = cmd.Wait()
		if total := folderBytes(dir); total > MinKeepBytes {
			t.Errorf("%d bytes", total)
		}
		for _, path := range records(dir) {
			if got := ask(path, `SELECT (SELECT * FROM pragma_integrity_check) || (SELECT count(*) FROM pragma_foreign_key_check) || (SELECT count(*) < 0 FROM decisions)`); got != "ok00" {
				t.Fatalf("%s: %s", path, got)
			}
			sound++
		}
	}
	if sound < kills {
		t.Errorf("only %d files were checked", sound)
	}
}

func TestAFullDiskPausesASeries(t *testing.T) {
	if testing.Short() {
		t.Skip("it writes until the disk is full")
	}
	dir := os.Getenv("RECORD_DIR")
	if dir == "" {
		t.Parallel()
		dir = t.TempDir()
		// A small disk that only the child sees.
		const mount = `mount -t tmpfs -o size=3m disk "$RECORD_DIR"`
		if child(t, dir, "unshare", "-rm", "sh", "-c", mount).Run() != nil {
			t.Skip("this user cannot mount a disk in a namespace of its own")
		}
		if out, err := child(t, dir, "unshare", "-rm", "sh", "-c", mount+` && exec "$0" "$@"`).CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	// The disk fills before the start, and at every stage of a file, its end included.
	for before := 0; before < 120; before += 8 {
		synctest.Test(t, func(t *testing.T) { fillAndFree(t, dir, before) })
	}
}

func fillAndFree(t *testing.T, disk string, before int) {
	dir, filler := filepath.Join(disk, "records"), filepath.Join(disk, "filler")
	defer os.RemoveAll(dir)
	var said strings.Builder
	r, f := must(Rolling(dir, 2<<20, Options{Log: slog.New(slog.NewTextHandler(&said, nil))})), newFleet(4, 0)
	r.Fact("phost", "test")
	f.decide(r, before)
	settle()
	for range 30 {
		// Whatever the recorder frees, another program takes.
		file := must(os.OpenFile(filler, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600))
		_, _ = file.Write(make([]byte, 3<<20))
		file.Close()
		f.decide(r, 8)
		time.Sleep(retryEvery / 3)
	}
	lost := r.Lost()
	must(0, os.Remove(filler))
	time.Sleep(retryEvery)
	f.decide(r, 8)
	r.Close(nil)
	kept, marked := 0, 0
	for _, path := range records(dir) {
		kept += must(strconv.Atoi(ask(path, `SELECT count(*) FROM decisions WHERE EXISTS (SELECT 1 FROM run WHERE name = 'phost')`)))
		marked += must(strconv.Atoi(ask(path, `SELECT ifnull(sum(lost), 0) FROM gaps WHERE to_unix_s > from_unix_s`)))
	}
	warnings, resumptions := strings.Count(said.String(), "WARN"), strings.Count(said.String(), "recording again")
	if lost == 0 || r.Lost() != lost || marked != lost || kept+lost != f.turn || warnings != 1 || resumptions != 1 {
		t.Errorf("after %d: of %d, %d kept, %d lost, %d marked; it said:\n%s", before, f.turn, kept, r.Lost(), marked, &said)
	}
}

// BenchmarkRolling gives the rate that the writer keeps up with, for decisions that
// each have an outcome.
func BenchmarkRolling(b *testing.B) {
	for _, jobs := range []int{1, 200, 5000} {
		b.Run(fmt.Sprint(jobs, " jobs"), func(b *testing.B) {
			r, f := must(Rolling(b.TempDir(), 256<<20, Options{Wait: true, Log: quiet})), newFleet(jobs, 0)
			b.ResetTimer()
			for i := range b.N {
				f.decide(r, 1)
				report(r, i, i+1, 1)
			}
			r.Close(nil)
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "decisions/s")
		})
	}
}
