package client

import (
	"context"
	"errors"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/phost-project/phost/internal/badinput"
)

var (
	// ErrBadInput matches, under errors.Is, the errors that options or a request
	// cause. Their text says what to change. It is the same as host.ErrBadInput.
	ErrBadInput = badinput.Err
	// ErrUnavailable matches the errors that an engine should carry on after: the
	// host is away, late or at one of its limits, or does not take the token.
	ErrUnavailable = errors.New("phost is unavailable")
)

var (
	errNoJob  error = failure{status.New(codes.NotFound, "no such job is attached; attach, and use the id that comes back"), ErrBadInput}
	errClosed       = errors.New("the client is closed")
)

// A failure is a gRPC status, as an engine should see it.
type failure struct {
	status *status.Status
	kind   error // ErrBadInput or ErrUnavailable
}

func (f failure) Error() string {
	if errors.Is(f.kind, ErrBadInput) {
		return f.status.Message()
	}
	return f.kind.Error() + ": " + f.status.Message()
}

func (f failure) Is(target error) bool {
	return target == f.kind || target == context.DeadlineExceeded && f.status.Code() == codes.DeadlineExceeded
}

func (f failure) GRPCStatus() *status.Status { return f.status }

func unavailable(err error) error { return failure{status.Convert(err), ErrUnavailable} }

// explain sorts the error of a call that was made for ctx.
func explain(ctx context.Context, err error) error {
	switch s := status.Convert(err); s.Code() {
	case codes.OK:
		return nil
	case codes.InvalidArgument, codes.NotFound, codes.FailedPrecondition, codes.OutOfRange:
		return failure{s, ErrBadInput}
	case codes.Canceled:
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
	return unavailable(err)
}

// isAway reports whether no host answered. A call is canceled when its connection is closed.
func isAway(err error) bool {
	code := status.Code(err)
	return code == codes.Unavailable || code == codes.DeadlineExceeded || code == codes.Canceled
}
