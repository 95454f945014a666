//go:build !wasm

package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	goplugin "github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
	"google.golang.org/grpc/connectivity"

	"github.com/phost-project/phost/abi/engine"
	"github.com/phost-project/phost/internal/badinput"
)

// stopPatience is how long a process has to save its models. go-plugin would allow two seconds.
const stopPatience = 10 * time.Second

// A process is one run of `phost plugin`.
type process struct {
	goplugin.NetRPCUnsupportedPlugin

	client   *goplugin.Client
	protocol goplugin.ClientProtocol
	conn     *grpc.ClientConn
	exited   <-chan struct{}
	kill     context.CancelFunc
}

// startProcess gives up when ctx ends. A process that has started outlives ctx.
func startProcess(ctx context.Context, o PluginOptions) (*process, error) {
	const name = "engine"
	alive, kill := context.WithCancel(context.Background())
	defer context.AfterFunc(ctx, kill)()

	cmd := exec.CommandContext(alive, o.Program, o.Args...)
	cmd.SysProcAttr = ownGroup()
	// An engine may itself be a plugin, and what its parent told it is not for phost.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "PLUGIN_") })
	p, log := &process{kill: kill}, &processLog{to: o.Stderr}
	p.client = goplugin.NewClient(&goplugin.ClientConfig{
		HandshakeConfig: goplugin.HandshakeConfig{
			ProtocolVersion: engine.ProtocolVersion, MagicCookieKey: engine.CookieKey, MagicCookieValue: engine.CookieValue,
		},
		Plugins: goplugin.PluginSet{name: p}, AllowedProtocols: []goplugin.Protocol{goplugin.ProtocolGRPC},
		Cmd: cmd, SkipHostEnv: true, AutoMTLS: true,
		GRPCDialOptions: []grpc.DialOption{grpc.WithIdleTimeout(0), pings},
		Stderr:          log, SyncStdout: log, SyncStderr: log, Logger: hclog.NewNullLogger(),
	})
	var err error
	if p.protocol, err = p.client.Client(); err == nil {
		_, err = p.protocol.Dispense(name)
	}
	if err == nil {
		// go-plugin has opened a stream or failed to, but gRPC sets the state a moment later.
		if p.conn.WaitForStateChange(alive, connectivity.Connecting); p.conn.GetState() == connectivity.Ready {
			return p, nil
		}
		err = errors.New("it does not answer where its handshake says")
	}
	kill()
	p.client.Kill()
	return nil, startError(cmd, log.lastWords(), err)
}

func startError(cmd *exec.Cmd, lastWords string, err error) error {
	const badUsage = 2
	switch state := cmd.ProcessState; {
	case cmd.Process == nil:
		return badinput.Errorf("cannot start phost: %w; install it, or give its path as Program", err)
	case state != nil && state.ExitCode() == badUsage:
		return badinput.Errorf("%s plugin refused to start: %s", cmd.Path, lastWords)
	case state != nil && state.Exited():
		return errors.New(strings.TrimSuffix(fmt.Sprintf("%s plugin exited with status %d before it served: %s", cmd.Path, state.ExitCode(), lastWords), ": "))
	}
	cause, _, _ := strings.Cut(err.Error(), "\n") // the rest is a list of guesses
	return fmt.Errorf("%s plugin did not start: %s", cmd.Path, cause)
}

// GRPCClient is how go-plugin hands over the connection, and word of the process's end.
func (p *process) GRPCClient(running context.Context, _ *goplugin.GRPCBroker, conn *grpc.ClientConn) (any, error) {
	p.conn, p.exited = conn, running.Done()
	return p, nil
}

func (*process) GRPCServer(*goplugin.GRPCBroker, *grpc.Server) error { return errors.ErrUnsupported }

// wait returns when ctx ends or the connection does. A plugin takes no second one.
func (p *process) wait(ctx context.Context) { p.conn.WaitForStateChange(ctx, connectivity.Ready) }

// stop asks the process to exit, and waits until it has.
func (p *process) stop() {
	defer p.kill()
	defer time.AfterFunc(stopPatience, p.kill).Stop()
	_ = p.protocol.Close() // it may be gone already
	<-p.exited
	p.client.Kill()
}

// A processLog passes on what a process prints, and keeps the end of it.
type processLog struct {
	mu   sync.Mutex
	to   io.Writer
	tail []byte
}

func (l *processLog) Write(text []byte) (int, error) {
	const kept = 1 << 10
	l.mu.Lock()
	defer l.mu.Unlock()
	l.tail = append(l.tail, text...)
	l.tail = slices.Delete(l.tail, 0, max(0, len(l.tail)-kept))
	_, _ = l.to.Write(text) // a log that fails must not stop the plugin
	return len(text), nil
}

func (l *processLog) lastWords() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return strings.TrimSpace(string(l.tail))
}
