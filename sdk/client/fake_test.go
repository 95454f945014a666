package client

import (
	"context"
	"crypto/rand"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/phost-project/phost/abi/engine"
)

const (
	patient = time.Minute
	token   = "0123456789abcdef"
)

// A fake is a server that knows jobs and plans, and nothing of placing. A plan's
// id is its first operator's name.
type fake struct {
	engine.UnimplementedEngineServiceServer
	t                  *testing.T
	address, tokenFile string
	server             *grpc.Server

	mu       sync.Mutex
	jobs     map[string]map[string]bool // the plans of each
	attached []string                   // the name in each Attach
	last     proto.Message              // the latest request to succeed
	// before runs ahead of each call, and may fail it.
	before func(ctx context.Context, request any) error
}

func newFake(t *testing.T) *fake {
	f := &fake{t: t, address: "127.0.0.1:0", tokenFile: filepath.Join(t.TempDir(), "engine.token")}
	f.writeToken(token)
	f.start()
	t.Cleanup(func() { f.server.Stop() })
	return f
}

func (f *fake) writeToken(text string) { must(0, os.WriteFile(f.tokenFile, []byte(text+"\n"), 0o600)) }

func (f *fake) start() {
	f.forget()
	listener := must(net.Listen("tcp", f.address))
	server := grpc.NewServer(grpc.UnaryInterceptor(f.intercept))
	f.address, f.server = listener.Addr().String(), server
	engine.RegisterEngineServiceServer(server, f)
	go func() { _ = server.Serve(listener) }()
}

func (f *fake) locked(do func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	do()
}

func (f *fake) forget() { f.locked(func() { f.jobs = map[string]map[string]bool{} }) }

func (f *fake) onCall(before func(context.Context, any) error) {
	f.locked(func() { f.before = before })
}

func (f *fake) counts() (jobs, attaches int) {
	f.locked(func() { jobs, attaches = len(f.jobs), len(f.attached) })
	return jobs, attaches
}

func (f *fake) intercept(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (response any, err error) {
	if !slices.Equal(metadata.ValueFromIncomingContext(ctx, "authorization"), []string{"Bearer " + token}) {
		return nil, status.Error(codes.Unauthenticated, "unknown token")
	}
	if _, limited := ctx.Deadline(); !limited {
		f.t.Errorf("%T has no deadline", request)
	}
	var before func(context.Context, any) error
	if f.locked(func() { before = f.before }); before != nil {
		err = before(ctx, request)
	}
	if err == nil {
		f.locked(func() {
			if response, err = handle(ctx, request); err == nil {
				f.last = request.(proto.Message)
			}
		})
	}
	return response, err
}

func (f *fake) Attach(_ context.Context, r *engine.AttachRequest) (*engine.AttachResponse, error) {
	id := rand.Text()
	f.jobs[id], f.attached = map[string]bool{}, append(f.attached, r.Name)
	return &engine.AttachResponse{Job: id, TrainedBatches: 7}, nil
}

func (f *fake) planOf(job, id string, whole *engine.PlaceQuery) (string, error) {
	switch plans, isWhole := f.jobs[job], len(whole.GetOperators()) > 0; {
	case plans == nil:
		return "", status.Error(codes.NotFound, "no such job")
	case isWhole == (id != ""):
		return "", status.Error(codes.InvalidArgument, "give an id or a plan")
	case isWhole:
		id = whole.Operators[0].Name
		plans[id] = true
	case !plans[id]:
		return "", status.Error(codes.FailedPrecondition, "send it whole")
	}
	return id, nil
}

func (f *fake) Decide(_ context.Context, r *engine.DecideRequest) (*engine.DecideResponse, error) {
	id, err := f.planOf(r.Job, r.GetPlace().GetPlan(), r.GetPlace())
	return &engine.DecideResponse{Hook: &engine.DecideResponse_Place{Place: &engine.Placement{Plan: id}}}, err
}

func (f *fake) Report(_ context.Context, r *engine.ReportRequest) (*engine.ReportResponse, error) {
	_, err := f.planOf(r.Job, r.GetPlace().GetPlan(), r.GetPlace().GetWholePlan())
	return new(engine.ReportResponse), err
}

func (f *fake) Detach(_ context.Context, r *engine.DetachRequest) (*engine.DetachResponse, error) {
	if f.jobs[r.Job] == nil {
		return nil, status.Error(codes.NotFound, "no such job")
	}
	delete(f.jobs, r.Job)
	return new(engine.DetachResponse), nil
}

func (f *fake) dial(deadline time.Duration) *Client {
	c := must(Dial(Options{Server: f.address, TokenFile: f.tokenFile, Deadline: deadline}))
	f.t.Cleanup(c.Close)
	return c
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
