//go:build toolchains

package project

import (
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// A user has an installed phost, and works in a folder of their own.
type user struct {
	*testing.T
	program, home string
	env           []string // added to the test's own
}

func (u user) try(name string, test func(u user)) {
	u.Run(name, func(t *testing.T) { test(user{t, u.program, u.home, slices.Clone(u.env)}) })
}

func (u user) path(file string) string { return filepath.Join(u.home, file) }

// exec runs a program, fails unless it exits with the status, and returns what it printed.
func (u user) exec(status int, program string, args ...string) (stdout, stderr string) {
	u.Helper()
	var out, log strings.Builder
	cmd := exec.CommandContext(u.Context(), program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = u.home, &out, &log
	cmd.Env = append(cmd.Environ(), u.env...)
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != status {
		u.Fatalf("%s: %v, want exit status %d\n%s%s", cmd, err, status, &out, &log)
	}
	return out.String(), log.String()
}

// phost takes arguments as a shell would, and fails unless the log has all that is wanted.
func (u user) phost(status int, args string, want ...string) (stdout, log string) {
	u.Helper()
	stdout, log = u.exec(status, "sh", "-c", `exec "$0" `+args, u.program)
	u.expect(log, want...)
	return stdout, log
}

// newProject returns phost's advice. It backdates the project's SDK, which is always
// the same, or Cargo would compile that again.
func (u user) newProject(name, flags string) (advice string) {
	u.Helper()
	advice, _ = u.phost(0, "policy new "+name+flags)
	u.exec(0, "find", name, "-path", "*/"+sdkFolder+"/*", "-exec", "touch", "-t", "200001010000", "{}", "+")
	return advice
}

func (u user) json(args string) (result map[string]any) {
	u.Helper()
	out, _ := u.phost(0, args+" --json")
	u.must(json.Unmarshal([]byte(out), &result))
	return result
}

func (u user) expect(text string, parts ...string) {
	u.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			u.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func (u user) must(err error) {
	u.Helper()
	if err != nil {
		u.Fatal(err)
	}
}

func (u user) read(file string) string {
	u.Helper()
	content, err := os.ReadFile(u.path(file))
	u.must(err)
	return string(content)
}

// write changes a file until the test ends.
func (u user) write(file, content string) {
	u.Helper()
	file = u.path(file)
	if old, err := os.ReadFile(file); err == nil {
		u.Cleanup(func() { _ = os.WriteFile(file, old, 0o666) })
	} else {
		u.Cleanup(func() { _ = os.Remove(file) })
	}
	u.must(cmp.Or(os.MkdirAll(filepath.Dir(file), 0o777), os.WriteFile(file, []byte(content), 0o777)))
}

// edit replaces some of a file until the test ends.
func (u user) edit(file, from, to string) {
	u.Helper()
	text := u.read(file)
	if !strings.Contains(text, from) {
		u.Fatalf("%s has no %q", file, from)
	}
	u.write(file, strings.Replace(text, from, to, 1))
}
