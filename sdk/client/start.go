//go:build !wasm

package client

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// PluginOptions say how to run `phost plugin`. None is required.
type PluginOptions struct {
	// Program is phost's path. By default it is looked for in $PATH.
	Program string
	// Args follow `phost plugin`. Give "--mode", "act" for decisions to act on, and
	// "--state" with a folder for models that outlast the process.
	Args []string
	// Stderr gets phost's log, from other goroutines, until Close returns. It
	// defaults to os.Stderr.
	Stderr io.Writer
	// Deadline is as in [Options].
	Deadline time.Duration
}

// Start runs `phost plugin` through go-plugin, and returns once it answers. If it
// dies or hangs, the client starts it again. It ends with Close, or with this process.
func Start(o PluginOptions) (*Client, error) {
	if err := checkDeadline(o.Deadline); err != nil {
		return nil, err
	}
	o.Program, o.Args = cmp.Or(o.Program, "phost"), slices.Concat([]string{"plugin"}, o.Args)
	if o.Stderr == nil {
		o.Stderr = os.Stderr
	}
	first, err := startProcess(context.Background(), o)
	if err != nil {
		return nil, err
	}
	k, done := &keeper{options: o}, make(chan struct{})
	k.current.Store(&presence{conn: first.conn})
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		defer close(done)
		k.keep(ctx, first)
	}()
	return newClient(k, func() { cancel(); <-done }, o.Deadline), nil
}

// A keeper keeps a plugin running, and passes calls to whichever process that is.
type keeper struct {
	options PluginOptions
	current atomic.Pointer[presence]
}

// A presence is a connection, or the reason that there is none.
type presence struct {
	conn   *grpc.ClientConn
	absent error
}

// keep replaces each process that ends, until ctx does.
func (k *keeper) keep(ctx context.Context, p *process) {
	// Starting is costly, so one that keeps failing is tried ever less often.
	const shortest, longest = 20 * time.Millisecond, 5 * time.Second

	for pause := shortest; ; pause = min(2*pause, longest) {
		if p != nil {
			began := time.Now()
			k.current.Store(&presence{conn: p.conn})
			p.wait(ctx)
			k.current.Store(&presence{absent: errors.New("the plugin has stopped, and is being started again")})
			if time.Since(began) > longest {
				pause = shortest
			}
			p.stop() // its successor needs the state folder
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		var err error
		if p, err = startProcess(ctx, k.options); err != nil {
			k.current.Store(&presence{absent: err})
		}
	}
}

func (k *keeper) Invoke(ctx context.Context, method string, request, response any, options ...grpc.CallOption) error {
	now := k.current.Load()
	if now.conn == nil {
		return status.Error(codes.Unavailable, now.absent.Error())
	}
	return now.conn.Invoke(ctx, method, request, response, options...)
}

func (*keeper) NewStream(context.Context, *grpc.StreamDesc, string, ...grpc.CallOption) (grpc.ClientStream, error) {
	return nil, errors.ErrUnsupported
}
