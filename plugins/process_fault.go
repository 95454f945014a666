package plugins

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/phost-project/phost/abi/plugin"
	"github.com/phost-project/phost/internal/badinput"
)

// Two ends of a process that take some work to put into words.
var (
	errLate   = errors.New("late")
	errExited = errors.New("exited")
)

func (in *processInstance) late() bool { return errors.Is(context.Cause(in.alive), errLate) }

func connectionLost(err error) bool {
	return status.Code(err) == codes.Unavailable || errors.Is(err, errNotListening) || errors.Is(err, errNotGRPC)
}

// fault explains the error that ended a call.
func (in *processInstance) fault(err error, deadline time.Duration) *Fault {
	if fault, ok := errors.AsType[*Fault](err); ok {
		return fault
	}
	switch {
	case errors.Is(err, errLate):
		return &Fault{Kind: Overrun, Cause: ranPast(deadline), Stack: in.stack(deadline / 2)}
	case errors.Is(err, errExited):
		in.process.Flush()
		return &Fault{Kind: Exit, Cause: describeExit(in.process.State()), Stack: trimCrash(in.output.lastWords())}
	}
	if s, ok := status.FromError(err); ok {
		return rpcFault(s)
	}
	return malformedf("%v", err)
}

// startError is fault for a process that may be no policy at all.
func (in *processInstance) startError(err error, deadline time.Duration) error {
	if errors.Is(err, badinput.Err) {
		return err
	}
	fault := *in.fault(err, deadline)
	switch stray, waiting := in.output.instead(); {
	case !waiting:
	case fault.Kind == Overrun && stray != "":
		fault.Kind, fault.Cause = Malformed, fmt.Sprintf("printed %.60q, and no go-plugin handshake by its %s deadline",
			stray, formatDeadline(deadline))
	case fault.Kind == Exit && fault.Stack == "":
		fault.Cause += " before its go-plugin handshake; is it a phost policy?"
	case fault.Kind == Exit, fault.Kind == Overrun:
		fault.Cause += " before its go-plugin handshake"
	}
	if fault.Kind == Exit && fault.Stack != "" && in.link.user != nil {
		fault.Cause += " (it runs as the user nobody, so put all that it needs where every user can read it)"
	}
	return &fault
}

func describeExit(state *os.ProcessState) string {
	if s, ok := state.Sys().(syscall.WaitStatus); ok && s.Signaled() {
		return fmt.Sprintf("died of signal %d (%v)", s.Signal(), s.Signal())
	}
	return fmt.Sprintf("exited with status %d", state.ExitCode())
}

func rpcFault(s *status.Status) *Fault {
	// Only its text tells a reply that this side refused from a request that the other did.
	var size, limit int
	_, _ = fmt.Sscanf(s.Message(), "grpc: received message larger than max (%d vs. %d)", &size, &limit)

	switch code := s.Code(); {
	case code == codes.ResourceExhausted && limit > maxMessageBytes:
		return tooLarge("reply", size)
	case code == codes.Unimplemented:
		return malformedf("found no %s to answer it", plugin.PolicyService_ServiceDesc.ServiceName)
	case code == codes.Unavailable:
		return malformedf("lost its connection (%s)", s.Message())
	case code == codes.Internal:
		return malformedf("gave a reply that cannot be decoded (%s)", s.Message())
	default:
		return &Fault{Kind: Failed, Cause: fmt.Sprintf("failed: %s (gRPC status %v)", s.Message(), code)}
	}
}

// stack asks a late process where it is, and waits at most patience. Go exits
// when it has said, but Python runs on, so a pause counts as the end too.
func (in *processInstance) stack(patience time.Duration) string {
	patience = min(patience, time.Second)
	giveUp := time.After(patience)
	written := in.output.expectDump()
	var paused <-chan time.Time
	for waiting := in.process.AskForStack(); waiting; {
		select {
		case <-written:
			paused = time.After(patience / 4)
			continue
		case <-in.process.Exited():
		case <-paused:
		case <-giveUp:
		}
		waiting = false
	}
	in.process.Kill()
	in.process.Flush()
	return trimDump(in.output.lastWords())
}
