package plugins

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"go.uber.org/goleak"
)

// leavesNothing gives the test a temporary folder of its own, and fails it if it
// leaves a file there, a child process, a socket, a pipe or a goroutine.
func leavesNothing(t *testing.T) (tmp string) {
	t.TempDir()                             // so that the test's own files go elsewhere
	tmp, err := os.MkdirTemp("/tmp", "few") //nolint:usetesting // a socket's path must be short
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("TMPDIR", tmp)
	channels, goroutines := openChannels(), goleak.IgnoreCurrent()
	t.Cleanup(func() {
		defer os.RemoveAll(tmp)
		if files, _ := os.ReadDir(tmp); len(files) > 0 {
			t.Errorf("left the files %v", files)
		}
		if children := processes(func(p procStat) bool { return p.parent == os.Getpid() }); len(children) > 0 {
			t.Errorf("left the processes %+v", children)
		}
		goleak.VerifyNone(t, goroutines)
		if now := openChannels(); now > channels {
			t.Errorf("left %d sockets or pipes", now-channels)
		}
	})
	return tmp
}

func openChannels() (n int) {
	descriptors, _ := filepath.Glob("/proc/self/fd/*")
	for _, fd := range descriptors {
		if info, err := os.Stat(fd); err == nil && info.Mode()&(os.ModeSocket|os.ModeNamedPipe) != 0 {
			n++
		}
	}
	return n
}

type procStat struct {
	pid, parent, group int
	state              rune
}

func processes(match func(procStat) bool) (found []procStat) {
	files, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, file := range files {
		text, _ := os.ReadFile(file)
		var p procStat
		p.pid, _ = strconv.Atoi(filepath.Base(filepath.Dir(file)))
		_, err := fmt.Sscanf(string(text[bytes.LastIndexByte(text, ')')+1:]), " %c %d %d", &p.state, &p.parent, &p.group)
		if err == nil && match(p) {
			found = append(found, p)
		}
	}
	return found
}

// living lists a group's processes, but for those that only wait to be reaped.
func living(group int) []procStat {
	return processes(func(p procStat) bool { return p.group == group && p.state != 'Z' })
}
