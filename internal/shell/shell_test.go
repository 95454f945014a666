package shell

import (
	"os/exec"
	"testing"
)

func TestAShellReadsAWordBackAsItWas(t *testing.T) {
	sh, err := exec.LookPath("sh")
	if err != nil {
		t.Skip(err)
	}
	for _, text := range []string{"", "a/b.csv", "dyno.cold_start=30,100", "two words", "it's", "$HOME", "*", "~", "a;b", "a\n", "é"} {
		if got, err := exec.Command(sh, "-c", "printf '<%s>' "+Word(text)+" end").Output(); err != nil || string(got) != "<"+text+"><end>" {
			t.Errorf("%q came back as %q, %v", text, got, err)
		}
	}
	if got := Word("a/b.csv"); got != "a/b.csv" {
		t.Errorf("a plain path is written %s", got)
	}
}
