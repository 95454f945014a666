package plugins

import (
	"context"
	"fmt"
	"os/exec"
	"sync"
	"time"

	"github.com/phost-project/phost/abi/plugin"
	"github.com/phost-project/phost/plugins/internal/child"
)

// A processInstance is a policy's process, and the watch that is kept on it.
type processInstance struct {
	// alive ends with the first thing to go wrong, which is its cause: a *Fault,
	// errLate or errExited. That also ends any call in progress.
	alive context.Context
	end   context.CancelCauseFunc

	process   *child.Process
	output    *processOutput
	link      *link
	maxMemory int64
	resident  func() int64 // nil where the system does not tell
	watching  sync.WaitGroup

	dead *Fault // the answer to any further call
}

// startProcess runs the command, which is given a private folder, and connects to it.
func startProcess(command func(dir string) (*exec.Cmd, error), options Options) (Instance, error) {
	in := &processInstance{maxMemory: options.MemoryBytes}
	in.alive, in.end = context.WithCancelCause(context.Background())
	in.output = newProcessOutput(options.Log, in.end)
	var err error
	if in.link, err = newLink(in.output, options.Unprivileged); err != nil {
		in.end(err)
		return nil, fmt.Errorf("cannot be run as the user nobody: %w", err)
	}

	timer := in.begin(options.StartDeadline)
	err = in.link.open(in.alive, func(env []string, dir string) error {
		cmd, err := command(dir)
		if err != nil {
			return execError{err}
		}
		if user := in.link.user; user != nil {
			if err := user.Lend(dir); err != nil {
				return fmt.Errorf("cannot be run as the user nobody: %w", err)
			}
		}
		cmd.Env = env
		if in.process, err = child.Start(cmd, in.link.user, in.output.stdout(), in.output.stderr(), dir); err != nil {
			return execError{err}
		}
		in.resident = in.process.Resident()
		in.watching.Go(in.watch)
		return nil
	})
	if in.process != nil {
		if err = in.finish(timer, err); err != nil {
			err = in.startError(err, options.StartDeadline)
		}
	}
	if err != nil {
		timer.Stop()
		_ = in.Close() // err says more
		return nil, err
	}
	return in, nil
}

// watch notices what the process does wrong, in a call or between two.
func (in *processInstance) watch() {
	// A process can touch some tens of MiB between two looks.
	const lookEvery = 10 * time.Millisecond

	var look <-chan time.Time
	if in.resident != nil {
		ticker := time.NewTicker(lookEvery)
		defer ticker.Stop()
		look = ticker.C
	}
	for in.alive.Err() == nil {
		select {
		case <-look:
			in.checkMemory()
		case <-in.process.Exited():
			in.end(errExited)
		case <-in.alive.Done():
		}
	}
	// One that is late is first asked for its stack, by the caller it kept waiting.
	if !in.late() {
		in.process.Kill()
	}
}

func (in *processInstance) checkMemory() {
	if in.resident != nil && in.resident() > in.maxMemory {
		in.end(&Fault{Kind: Memory, Cause: "hit its " + formatBytes(in.maxMemory) + " memory cap and was killed"})
	}
}

func (in *processInstance) begin(deadline time.Duration) *time.Timer {
	in.output.beginCall()
	return time.AfterFunc(deadline, func() { in.end(errLate) })
}

// finish settles a call that gave err, and returns what went wrong first. Limits
// are checked here too, so that a quick call cannot slip between two looks.
func (in *processInstance) finish(timer *time.Timer, err error) error {
	if connectionLost(err) {
		// If the process is on its way out, its status will say more.
		<-in.alive.Done()
		if in.late() {
			return err
		}
	}
	if !timer.Stop() {
		in.end(errLate)
	}
	in.process.Flush()
	in.checkMemory()
	if cause := context.Cause(in.alive); cause != nil {
		return cause
	}
	if err == nil {
		in.output.endCall()
	}
	return err
}

func (in *processInstance) Call(op int32, request []byte, deadline time.Duration) ([]byte, error) {
	if in.dead != nil {
		return nil, in.dead
	}
	reply, err := in.exchange(op, request, deadline)
	if err != nil {
		in.dead = in.fault(err, deadline)
		in.end(in.dead)
		in.process.Kill()
		return nil, in.dead
	}
	return reply, nil
}

func (in *processInstance) exchange(op int32, request []byte, deadline time.Duration) ([]byte, error) {
	if len(request) > maxMessageBytes {
		return nil, requestTooLarge(len(request))
	}
	timer := in.begin(deadline)
	defer timer.Stop()
	// The process has one instance, so any name will do.
	response, err := in.link.service.Call(in.alive, &plugin.CallRequest{Instance: "1", Op: op, Request: request})
	if err := in.finish(timer, err); err != nil {
		return nil, err
	}
	if len(response.Reply) > maxMessageBytes {
		return nil, tooLarge("reply", len(response.Reply))
	}
	return response.Reply, nil
}

// Close gives the process no notice: a policy holds nothing that needs tidying.
func (in *processInstance) Close() error {
	if in.dead == errClosed {
		return nil
	}
	in.dead = errClosed
	in.end(errClosed)
	if in.process != nil {
		in.process.Close()
	}
	in.watching.Wait()
	in.link.close()
	in.output.close()
	return nil
}
