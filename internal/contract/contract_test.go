package contract

import (
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func TestAFactMayBeAddedButNotLost(t *testing.T) {
	file := filepath.Join(t.TempDir(), "facts.txt")
	t.Setenv("PHOST_FREEZE", "1")
	if err := Hold(file, []string{"size int", "name string"}); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PHOST_FREEZE", "")
	if err := Hold(file, []string{"size int", "count int", "name string"}); err != nil {
		t.Errorf("an addition: %v", err)
	}
	if err := Hold(file, []string{"size int64", "name string"}); err == nil || !strings.HasSuffix(err.Error(), ".md\n\tsize int") {
		t.Errorf("a change: %v", err)
	}
	if Hold(file+".missing", nil) == nil {
		t.Error("it holds with nothing frozen")
	}
}

func TestJSONFieldsAreThoseThatAreEncoded(t *testing.T) {
	type Always struct {
		Name string `json:"name"`
	}
	type Sometimes struct{ Plain bool }
	type result struct {
		Always
		*Sometimes
		Seconds *float64         `json:"seconds"`
		Counts  map[string][]int `json:"counts,omitempty"`
		Skipped int              `json:"-"`
		_       int
	}
	const want = `. object
.name string
.Plain bool or left out
.seconds number or null
.counts object or left out
.counts.* list
.counts.*[] integer`
	if got := strings.Join(JSONFields(reflect.TypeFor[result]()), "\n"); got != want {
		t.Errorf("got\n%s", got)
	}
}
