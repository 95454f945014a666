package client

import (
	"context"
	"sync"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/phost-project/phost/abi/engine"
)

// A job is what the engine attached. The host may come to know it by many ids.
type job struct {
	client  *Client
	request *engine.AttachRequest
	plans   plans

	mu       sync.Mutex
	latest   *attempt
	detached bool
}

// An attempt is one call of Attach, which all who need it share.
type attempt struct {
	done chan struct{}
	// These are set before done is closed, under the job's lock.
	response *engine.AttachResponse
	err      error
}

// attachment returns the job's attachment, and makes one if there is none or it is
// the lapsed one. That goes on after ctx ends, for the next call to find.
func (j *job) attachment(ctx context.Context, lapsed *engine.AttachResponse) (*engine.AttachResponse, error) {
	j.mu.Lock()
	if j.detached {
		j.mu.Unlock()
		return nil, errNoJob
	}
	if a := j.latest; a == nil || a.err != nil || lapsed != nil && a.response == lapsed {
		j.latest = &attempt{done: make(chan struct{})}
		go j.attach(j.latest)
	}
	a := j.latest
	j.mu.Unlock()

	select {
	case <-a.done:
		return a.response, a.err
	case <-ctx.Done():
		return nil, status.FromContextError(ctx.Err()).Err()
	}
}

func (j *job) attach(a *attempt) {
	ctx, cancel := context.WithTimeout(j.client.open, attachDeadline)
	defer cancel()
	response, err := j.client.service.Attach(ctx, j.request)
	j.mu.Lock()
	defer j.mu.Unlock()
	a.response, a.err = response, err
	close(a.done)
}

// detach ends the job's attachment, even one that is still being made.
func (j *job) detach() error {
	j.mu.Lock()
	a := j.latest
	j.detached = true
	j.mu.Unlock()
	if a == nil {
		return nil
	}
	if <-a.done; a.err != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(j.client.open, attachDeadline)
	defer cancel()
	_, err := j.client.service.Detach(ctx, &engine.DetachRequest{Job: a.response.Job})
	return err
}

// missing returns the plan that err asks for, or nil.
func (j *job) missing(err error, id string) *engine.PlaceQuery {
	if status.Code(err) != codes.FailedPrecondition {
		return nil
	}
	return j.plans.recall(id)
}
