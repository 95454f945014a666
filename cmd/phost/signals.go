package main

import (
	"context"
	"io"
	"os"
	"os/signal"
	"syscall"
)

// interruptible returns a context that the first signal to stop ends, so that a
// command can finish its files. A second one kills.
func interruptible() (context.Context, context.CancelFunc) {
	// With this, a closed pipe is an error like any other.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

// hangups takes SIGHUP away from the signals to stop.
func hangups() <-chan os.Signal {
	c := make(chan os.Signal, 1)
	signal.Ignore(syscall.SIGHUP)
	signal.Notify(c, syscall.SIGHUP)
	return c
}

// stdin is standard input, but a read that waits gives up when ctx ends.
type stdin struct {
	ctx  context.Context
	pipe *io.PipeReader
}

func (s *stdin) Read(p []byte) (int, error) {
	if s.pipe == nil {
		var w *io.PipeWriter
		s.pipe, w = io.Pipe()
		context.AfterFunc(s.ctx, func() { w.CloseWithError(context.Cause(s.ctx)) })
		go func() {
			_, err := io.Copy(w, os.Stdin)
			w.CloseWithError(err)
		}()
	}
	return s.pipe.Read(p)
}
