package meter_test

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/tetratelabs/wazero"

	"github.com/phost-project/phost/plugins/internal/meter"
	w "github.com/phost-project/phost/plugins/internal/wasmtest"
)

func segment(offset int, content string) string {
	return "\x00" + w.Const(int32(offset)) + w.End + w.Sized(content)
}

// withData returns a module of one page that does not count its segments, as Go's do not.
func withData(segments ...string) []byte {
	module := w.Module{Memories: []string{w.Pages(1)}, Exports: []string{w.ExportMemory}}
	return append(module.Bytes(), "\x0b"+w.Sized(w.Vector(segments...))...)
}

func TestJoinedSegmentsFillMemoryAlike(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	plain, metered := newMachine(t, wazero.NewRuntimeConfigInterpreter()), newMachine(t, wazero.NewRuntimeConfigInterpreter())
	for range 500 {
		// Some overlap, and some lie before the start of memory or past its end.
		var segments []string
		offset := []int{0, 0, meter.PageBytes - 300}[random.IntN(3)]
		for i := range random.IntN(7) {
			content := strings.Repeat(string(rune('a'+i)), random.IntN(20))
			offset += random.IntN(100) - 8
			segments, offset = append(segments, segment(offset, content)), offset+len(content)
		}
		random.Shuffle(len(segments), func(i, j int) { segments[i], segments[j] = segments[j], segments[i] })
		code := withData(segments...)
		rewritten, err := meter.Rewrite(code, meter.Options{})
		if err != nil {
			t.Fatal(err)
		}
		wantErr, err := plain.load(code), metered.load(rewritten.Code)
		if (err == nil) != (wantErr == nil) || err == nil && !bytes.Equal(metered.memory(), plain.memory()) {
			t.Fatalf("%q: the memory differs, or the error is %v and not %v", segments, err, wantErr)
		}
	}
}

func TestOnlyNearSegmentsThatCodeCannotNameAreJoined(t *testing.T) {
	segments := []string{segment(8, "one"), segment(9000, "far"), segment(13, "two")}
	counted := w.Module{Memories: []string{w.Pages(1)}, Data: segments}.Bytes()
	for code, want := range map[string]string{
		string(withData(segments...)): w.Vector(segment(8, "one\x00\x00two"), segments[1]),
		string(counted):               w.Vector(segments...),
	} {
		if m, err := meter.Rewrite([]byte(code), meter.Options{}); err != nil || !bytes.HasSuffix(m.Code, []byte(want)) {
			t.Errorf("%q: got %v, or data that is not %q", code, err, want)
		}
	}
}
