package plugins

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"strings"
	"syscall"

	"github.com/phost-project/phost/internal/badinput"
	"github.com/phost-project/phost/plugins/internal/program"
)

// maxProcessBytes is the size of the largest program that LoadProcess accepts.
const maxProcessBytes = 256 << 20

const defaultProcessMemory = 512 << 20

// LoadProcess loads a go-plugin program, and runs nothing yet. Each instance is
// a process, which is not sandboxed. It runs the code that was loaded, whatever
// becomes of the file. Unless wantSHA256 is "", that code must have this checksum.
//
// An error that is the file's fault is marked as bad input, here and from Start.
// It gives the cause, and leaves naming the file to the caller.
//
// Instances get 512 MiB and five seconds to start where [Options] leaves those
// zero. Memory is capped only on Linux. The log is written to from other
// goroutines, one at a time, until Close returns.
func LoadProcess(path, wantSHA256 string) (Module, error) {
	p, err := program.Pin(path, maxProcessBytes)
	if errors.Is(err, program.ErrTooLarge) {
		return nil, badinput.Errorf("too large: the limit for a program is %s", formatBytes(maxProcessBytes))
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok && !errors.Is(err, syscall.EFBIG) && !errors.Is(err, syscall.ENOSPC) {
		return nil, badinput.Mark(pathErr.Err)
	}
	if err != nil {
		return nil, fmt.Errorf("taking a snapshot of it: %w", err)
	}
	if wantSHA256 != "" && !strings.EqualFold(wantSHA256, p.SHA256) {
		_ = p.Close() // the checksum says more
		return nil, badinput.Errorf("its SHA-256 is %s, not the expected %s", p.SHA256, wantSHA256)
	}
	return processModule{p}, nil
}

type processModule struct{ program *program.Program }

// Start prefers the file to the snapshot, so that a script finds its neighbours.
func (m processModule) Start(options Options) (Instance, error) {
	options.StartDeadline = cmp.Or(options.StartDeadline, defaultStartDeadline)
	options.MemoryBytes = cmp.Or(options.MemoryBytes, defaultProcessMemory)

	wouldLock := options.Replaceable && m.program.Interpreter() == ""
	if !wouldLock && (!options.Unprivileged || m.program.Public()) && m.program.Unchanged() {
		in, err := startProcess(func(string) (*exec.Cmd, error) { return m.program.File(), nil }, options)
		// The file may be busy, have lost its mode, or be out of its user's reach. It may
		// also have been replaced meanwhile, and then there is no telling which code ran.
		if !errors.As(err, new(execError)) && m.program.Unchanged() {
			return in, err
		}
		if err == nil {
			_ = in.Close()
		}
	}
	in, err := startProcess(m.program.Snapshot, options)
	if failed, ok := errors.AsType[execError](err); ok {
		return nil, m.explain(failed.error, options.Unprivileged)
	}
	return in, err
}

// An execError says that no process came to be.
type execError struct{ error }

// explain rewords the system's reasons for not running a file.
func (m processModule) explain(err error, unprivileged bool) error {
	switch interpreter := m.program.Interpreter(); {
	case unprivileged && errors.Is(err, syscall.EACCES) && interpreter != "":
		return badinput.Errorf("cannot be run as the user nobody, who may not run its interpreter, %q; "+
			"build it in a folder that every user can enter, with an interpreter that every user can run, such as one in /usr/bin", interpreter)
	case unprivileged && errors.Is(err, syscall.EACCES):
		return badinput.Errorf("cannot be run as the user nobody, who may not run its dynamic linker; link it statically")
	case unprivileged && errors.Is(err, syscall.EPERM):
		return fmt.Errorf("cannot be run as the user nobody: %w; phost needs CAP_SETUID and CAP_SETGID", syscall.EPERM)
	case errors.Is(err, fs.ErrPermission) && interpreter != "":
		return badinput.Errorf("cannot be run: permission denied; use chmod +x on it, and check its interpreter, %q", interpreter)
	case errors.Is(err, fs.ErrPermission):
		return badinput.Errorf("cannot be run: permission denied; use chmod +x on it")
	case errors.Is(err, syscall.ENOEXEC):
		return badinput.Errorf("cannot be run: it is neither a program for this machine nor a script with a #! line")
	case errors.Is(err, fs.ErrNotExist) && interpreter != "":
		return badinput.Errorf("cannot be run: its interpreter, %q, does not exist", interpreter)
	case errors.Is(err, fs.ErrNotExist):
		return badinput.Errorf("cannot be run: the dynamic linker that it was built for does not exist")
	}
	return fmt.Errorf("cannot be run: %w", err)
}

func (m processModule) Close() error { return m.program.Close() }
