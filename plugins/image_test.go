package plugins

import (
	"os"
	"runtime"
	"testing"
	"time"

	"github.com/phost-project/phost/internal/testutil/benchpair"
)

func say(t *testing.T, in Instance, request string) string {
	return string(must(t, func() ([]byte, error) { return in.Call(0, []byte(request), time.Minute) }))
}

func TestSharingMemoryChangesNoAnswer(t *testing.T) {
	if testing.Short() {
		t.Skip("it compiles a module of its own")
	}
	module := mustLoadWasm(t, goGuest(t), "")
	start := func(history ...string) Instance {
		in := mustStart(t, module, Options{})
		for _, request := range history {
			say(t, in, request)
		}
		return in
	}
	// Each draw moves on a generator that lies in the guest's memory.
	first, alike, other := start(), start(), start("entropy")
	for _, in := range []Instance{first, alike, other} {
		in.(Sharer).Share()
	}
	twins := map[Instance]Instance{first: start(), alike: start(), other: start("entropy")}
	for _, in := range []Instance{first, first, other, alike, first, alike, other} {
		for _, request := range []string{"entropy", "churn 300"} {
			if got, want := say(t, in, request), say(t, twins[in], request); got != want {
				t.Fatalf("%s gives %.80q, and %.80q in an instance that shares nothing", request, got, want)
			}
		}
	}
}

func TestInstancesThatShareTakeLittleMemory(t *testing.T) {
	if runtime.GOOS != "linux" || testing.Short() {
		t.Skip("only Linux shares, and other tests would add to the count")
	}
	module := mustLoadWasm(t, goGuest(t), "")
	var all []Instance
	for range 40 {
		all = append(all, mustStart(t, module, Options{}))
	}
	before := benchpair.ResidentBytes()
	for _, in := range all {
		in.(Sharer).Share()
	}
	if saved := (before - benchpair.ResidentBytes()) / 40; saved < 500<<10 {
		t.Errorf("each instance has given up %.0f bytes", saved)
	}
}

// The Go SDK collects early, to keep an instance small. That must not fall on a policy with much that is alive.
func TestALargeHeapIsNotCollectedInOneCall(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds a large heap")
	}
	in := mustStart(t, mustLoadWasm(t, must(t, func() ([]byte, error) { return os.ReadFile(must(t, probeWasmFile)) }), ""), Options{CountFuel: true})
	if err := act(t, in, "link", 300_000, time.Minute); err != nil {
		t.Fatal(err)
	}
	for i := range 150 {
		if err := act(t, in, "link", 0, 500*time.Microsecond); err != nil {
			t.Fatalf("call %d %v", i, err)
		}
	}
}
