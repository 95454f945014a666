// Package client connects a stream engine to a host in another process: a server,
// with [Dial], or a child of its own, with [Start].
//
// A [Client] has the methods of an embedded host, and hides that host's restarts.
// While the host is away, calls fail with [ErrUnavailable], and the engine should
// run its batches as it would without phost.
package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/phost-project/phost/abi/engine"
	"github.com/phost-project/phost/internal/badinput"
)

const (
	defaultDeadline = 250 * time.Millisecond
	// attachDeadline is for Attach and Detach, which start policies and load or save a model.
	attachDeadline = 30 * time.Second
	// closePatience is how long Close gives the host to detach the jobs.
	closePatience = 5 * time.Second
)

// pings notice a host that is gone without a word. gRPC allows none more often.
var pings = grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 10 * time.Second, Timeout: 3 * time.Second, PermitWithoutStream: true})

// A Client is safe for concurrent use, and never changes or keeps a caller's message.
type Client struct {
	service  engine.EngineServiceClient
	hangUp   func()
	deadline time.Duration

	// open outlasts any caller, so that one who gives up leaves no attachment behind.
	open    context.Context
	end     context.CancelFunc
	closing sync.Once

	mu      sync.Mutex
	jobs    map[string]*job // nil once closed
	leaving sync.WaitGroup  // jobs that are detaching
}

func newClient(conn grpc.ClientConnInterface, hangUp func(), deadline time.Duration) *Client {
	c := &Client{service: engine.NewEngineServiceClient(conn), hangUp: hangUp, deadline: cmp.Or(deadline, defaultDeadline), jobs: map[string]*job{}}
	c.open, c.end = context.WithCancel(context.Background())
	return c
}

func checkDeadline(deadline time.Duration) error {
	if deadline < 0 {
		return badinput.Errorf("the deadline is %v; give a positive one, or zero for %v", deadline, defaultDeadline)
	}
	return nil
}

// Attach starts a job, and may take up to 30 seconds. The id that it returns is this
// client's own, and is good until Detach: when the host forgets the job, the client
// attaches it again under the same name.
//
// Attach succeeds while the host is away. The response then says only that the job
// is observed, and a later call attaches it.
func (c *Client) Attach(ctx context.Context, r *engine.AttachRequest) (*engine.AttachResponse, error) {
	j, id := &job{client: c, request: proto.CloneOf(r)}, rand.Text()
	c.mu.Lock()
	if c.jobs == nil {
		c.mu.Unlock()
		return nil, errClosed
	}
	c.jobs[id] = j
	c.mu.Unlock()

	attached, err := j.attachment(ctx, nil)
	switch {
	case err == nil:
		attached = proto.CloneOf(attached)
		attached.Job = id
		return attached, nil
	case ctx.Err() == nil && isAway(err):
		return &engine.AttachResponse{Job: id, Observing: true}, nil
	}
	c.release(id)
	return nil, explain(ctx, err)
}

// Decide asks a hook's question. A plan may be named by its id even if the host
// has forgotten it, as long as the client has not; see [Client.Report].
func (c *Client) Decide(ctx context.Context, r *engine.DecideRequest) (response *engine.DecideResponse, err error) {
	sent := shallowCopy(r)
	err = c.call(ctx, r.GetJob(), func(ctx context.Context, j *job, id string) (err error) {
		sent.Job = id
		response, err = c.service.Decide(ctx, sent)
		if plan := j.missing(err, sent.GetPlace().GetPlan()); plan != nil {
			whole := shallowCopy(r.GetPlace())
			whole.Plan, whole.Devices, whole.Operators, whole.Edges = "", plan.Devices, plan.Operators, plan.Edges
			sent.Hook = &engine.DecideRequest_Place{Place: whole}
			response, err = c.service.Decide(ctx, sent)
		}
		j.plans.remember(response.GetPlace().GetPlan(), sent.GetPlace())
		return err
	})
	return response, err
}

// Report tells the host what really ran. If the host does not know the plan's id,
// the client sends the plan whole. It remembers each job's last 256, up to 8 MiB.
func (c *Client) Report(ctx context.Context, r *engine.ReportRequest) (response *engine.ReportResponse, err error) {
	sent := shallowCopy(r)
	err = c.call(ctx, r.GetJob(), func(ctx context.Context, j *job, id string) (err error) {
		sent.Job = id
		response, err = c.service.Report(ctx, sent)
		if plan := j.missing(err, sent.GetPlace().GetPlan()); plan != nil {
			whole := shallowCopy(r.GetPlace())
			whole.Plan, whole.WholePlan = "", plan
			sent.Hook = &engine.ReportRequest_Place{Place: whole}
			response, err = c.service.Report(ctx, sent)
		}
		return err
	})
	return response, err
}

// call has send make a request with the host's id for a job, and again if that id
// has lapsed. One deadline covers it all.
func (c *Client) call(caller context.Context, id string, send func(ctx context.Context, j *job, id string) error) error {
	c.mu.Lock()
	j, closed := c.jobs[id], c.jobs == nil
	c.mu.Unlock()
	switch {
	case closed:
		return errClosed
	case j == nil:
		return errNoJob
	}
	ctx, cancel := context.WithTimeout(caller, c.deadline)
	defer cancel()

	var lapsed *engine.AttachResponse
	for range 2 {
		attached, err := j.attachment(ctx, lapsed)
		if err != nil {
			return explain(caller, err)
		}
		if err = send(ctx, j, attached.Job); status.Code(err) != codes.NotFound {
			return explain(caller, err)
		}
		lapsed = attached
	}
	return unavailable(status.Error(codes.Unavailable, "it forgot the job as soon as it was attached; is there more than one server at its address?"))
}

// Detach ends a job, and may take up to 30 seconds. It succeeds while the host is
// away, since an attachment that is left behind expires.
func (c *Client) Detach(ctx context.Context, r *engine.DetachRequest) (*engine.DetachResponse, error) {
	done := c.release(r.GetJob())
	if done == nil {
		return nil, errNoJob
	}
	var err error
	select {
	case err = <-done:
	case <-ctx.Done():
		return nil, explain(ctx, status.FromContextError(ctx.Err()).Err())
	}
	if err != nil && !isAway(err) && status.Code(err) != codes.NotFound {
		return nil, explain(ctx, err)
	}
	return new(engine.DetachResponse), nil
}

// release forgets a job and begins to detach it. It returns nil if there is none.
func (c *Client) release(id string) <-chan error {
	c.mu.Lock()
	defer c.mu.Unlock()
	j := c.jobs[id]
	if j == nil {
		return nil
	}
	delete(c.jobs, id)
	done := make(chan error, 1)
	c.leaving.Go(func() { done <- j.detach() })
	return done
}

// Close detaches every job and hangs up. A plugin saves its models and exits first.
func (c *Client) Close() {
	c.closing.Do(func() {
		c.mu.Lock()
		for _, j := range c.jobs {
			c.leaving.Go(func() { _ = j.detach() }) // what is left behind expires
		}
		c.jobs = nil
		c.mu.Unlock()

		defer time.AfterFunc(closePatience, c.end).Stop()
		c.leaving.Wait()
		c.end()
		c.hangUp()
	})
}

// shallowCopy returns a message that shares the values of m's fields.
func shallowCopy[M proto.Message](m M) M {
	from := m.ProtoReflect()
	to := from.New()
	from.Range(func(field protoreflect.FieldDescriptor, v protoreflect.Value) bool {
		to.Set(field, v)
		return true
	})
	return to.Interface().(M)
}
