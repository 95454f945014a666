package plugins

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/phost-project/phost/abi"
)

func greeting(word string) *abi.Request {
	return &abi.Request{Settings: []*abi.Setting{{Name: "greeting", Value: &abi.Setting_StringValue{StringValue: word}}}}
}

func noise(amount float64) *abi.Request {
	return &abi.Request{Settings: []*abi.Setting{{Name: "noise", Value: &abi.Setting_FloatValue{FloatValue: amount}}}}
}

func TestConformDescribe(t *testing.T) {
	conform(t, every, func(t *testing.T, m Module) {
		got := ask(t, mustStart(t, m, Options{}), abi.Op_OP_DESCRIBE, nil).Manifest
		if got.GetName() != "probe" || !slices.Equal(got.Hooks, []string{"place"}) || len(got.Settings) != 2 {
			t.Errorf("got %v", got)
		}
	})
}

func TestConformConfigureAndPlace(t *testing.T) {
	conform(t, every, func(t *testing.T, m Module) {
		in := mustStart(t, m, Options{})
		ask(t, in, abi.Op_OP_CONFIGURE, greeting("hi"))
		request := chain(6)
		for _, reason := range []string{"hi 1", "hi 2"} {
			reply := ask(t, in, abi.Op_OP_PLACE, request)
			if reply.Reason != reason || !slices.Equal(reply.GetPlace().GetDevices(), []uint32{1, 1, 0, 1, 0, 0}) {
				t.Errorf("got %v", reply)
			}
			request.Shape = nil // it crosses once
		}
		if reply := ask(t, in, abi.Op_OP_CONFIGURE, noise(-1)); reply.Status != abi.Status_STATUS_FAILED || !strings.Contains(reply.Error, "negative") {
			t.Errorf("a bad setting gave %v", reply)
		}
	})
}

func TestConformUnknownOperations(t *testing.T) {
	conform(t, every, func(t *testing.T, m Module) {
		in := mustStart(t, m, Options{})
		for _, op := range []abi.Op{0, abi.Op_OP_SCHEDULE, 1 << 30, -1} {
			if reply := ask(t, in, op, nil); reply.Status != abi.Status_STATUS_UNSUPPORTED {
				t.Errorf("operation %d gave %v", op, reply)
			}
		}
	})
}

func TestConformSaveAndLoad(t *testing.T) {
	// The field's key and length make this a message of exactly the limit.
	sizes := []int{0, 1, 5 << 20, maxMessageBytes - 5}
	if testing.Short() {
		sizes = sizes[:3]
	}
	state := make([]byte, slices.Max(sizes))
	_, _ = rand.NewChaCha8([32]byte{}).Read(state)

	conform(t, every, func(t *testing.T, m Module) {
		in := mustStart(t, m, Options{MemoryBytes: 1 << 30})
		for _, size := range sizes {
			ask(t, in, abi.Op_OP_LOAD, &abi.Request{State: state[:size]})
			if saved := ask(t, in, abi.Op_OP_SAVE, nil).State; !bytes.Equal(saved, state[:size]) {
				t.Errorf("%d bytes came back as %d others", size, len(saved))
			}
		}
	})
}

func TestConformInstancesShareNoState(t *testing.T) {
	conform(t, every, func(t *testing.T, m Module) {
		var group sync.WaitGroup
		for _, word := range []string{"one", "two", "three"} {
			group.Go(func() {
				t.Run(word, func(t *testing.T) {
					in := mustStart(t, m, Options{})
					ask(t, in, abi.Op_OP_CONFIGURE, greeting(word))
					for i := range 50 {
						if got, want := ask(t, in, abi.Op_OP_PLACE, chain(3)).Reason, fmt.Sprint(word, " ", i+1); got != want {
							t.Fatalf("got %q, want %q", got, want)
						}
					}
				})
			})
		}
		group.Wait()
	})
}

// Only the instance's own next call may disturb a reply, and it keeps no request.
func TestConformLifetimes(t *testing.T) {
	conform(t, every, func(t *testing.T, m Module) {
		in, other := mustStart(t, m, Options{}), mustStart(t, m, Options{})
		request := encode(t, &abi.Request{State: []byte("mine")})
		must(t, func() ([]byte, error) { return in.Call(int32(abi.Op_OP_LOAD), request, patient) })
		clear(request)
		reply := must(t, func() ([]byte, error) { return in.Call(int32(abi.Op_OP_SAVE), nil, patient) })

		ask(t, other, abi.Op_OP_LOAD, &abi.Request{State: []byte("another's")})
		ask(t, other, abi.Op_OP_SAVE, nil)
		other.Close()
		runtime.GC()
		if want := must(t, (&abi.Reply{State: []byte("mine")}).MarshalVT); !bytes.Equal(reply, want) {
			t.Errorf("got %q, want %q", reply, want)
		}
	})
}

func TestConformEqualBytes(t *testing.T) {
	transcript := func(t *testing.T, m Module) (replies []string) {
		in := mustStart(t, m, Options{})
		say := func(op abi.Op, request *abi.Request) {
			reply := must(t, func() ([]byte, error) { return in.Call(int32(op), encode(t, request), patient) })
			replies = append(replies, string(reply))
		}
		say(abi.Op_OP_DESCRIBE, nil)
		say(abi.Op_OP_CONFIGURE, noise(5))
		for i := range 200 {
			request := chain(2 + i%20)
			request.Seed = uint64(i)
			say(abi.Op_OP_PLACE, request)
		}
		return replies
	}
	want := transcript(t, must(t, subjects()[0].module))
	conform(t, isolated, func(t *testing.T, m Module) {
		for i, got := range transcript(t, m) {
			if got != want[i] {
				t.Fatalf("reply %d is %q, and %q compiled in", i, got, want[i])
			}
		}
	})
}

func TestConformPanicIsAReply(t *testing.T) {
	conform(t, every, func(t *testing.T, m Module) {
		reply := ask(t, mustStart(t, m, Options{}), abi.Op_OP_PLACE, acting("panic", 0))
		if reply.Status != abi.Status_STATUS_FAILED || !strings.Contains(reply.Error, "nil pointer") || !strings.Contains(reply.Stack, "probe.go") {
			t.Errorf("got %v", reply)
		}
	})
}

func TestConformPrintsAreLoggedByTheEndOfTheCall(t *testing.T) {
	conform(t, isolated, func(t *testing.T, m Module) {
		var log logBuffer
		in := mustStart(t, m, Options{Log: &log})
		for calls := 1; calls <= 20; calls++ {
			ask(t, in, abi.Op_OP_PLACE, acting("greet", 0))
			if got := log.String(); got != strings.Repeat("to stdout\nto stderr\n", calls) {
				t.Fatalf("after %d calls the log is %q", calls, got)
			}
		}
		for range 5 { // each call has an allowance of its own
			ask(t, in, abi.Op_OP_PLACE, acting("print", maxLogBytes))
		}
	})
}
