package plugins

import (
	"context"
	"fmt"
	"io"
	"net"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/phost-project/phost/abi/plugin"
)

// standBehind returns a policy whose handshake points at a listener of the test's.
// It has none of go-plugin's own services, like a policy in another language.
func standBehind(t *testing.T) (Module, net.Listener) {
	listener := must(t, func() (net.Listener, error) { return net.Listen("tcp", "127.0.0.1:0") })
	t.Cleanup(func() { listener.Close() })
	return mustLoadProcess(t, script(t, fmt.Sprintf("echo '1|1|tcp|%s|grpc'; exec sleep 600", listener.Addr()))), listener
}

type scriptedService struct {
	plugin.UnimplementedPolicyServiceServer
	answer func(*grpc.Server) ([]byte, error)
	server *grpc.Server
}

func (s scriptedService) Call(context.Context, *plugin.CallRequest) (*plugin.CallResponse, error) {
	reply, err := s.answer(s.server)
	return &plugin.CallResponse{Reply: reply}, err
}

func TestProcessFaultsOverGRPC(t *testing.T) {
	reply := func(size int) func(*grpc.Server) ([]byte, error) {
		return func(*grpc.Server) ([]byte, error) { return make([]byte, size), nil }
	}
	for _, c := range []struct {
		answer   func(*grpc.Server) ([]byte, error)
		request  int
		deadline time.Duration
		kind     FaultKind
		cause    string
	}{
		{nil, 0, patient, Malformed, "found no phost.plugin.v1.PolicyService"},
		{reply(maxMessageBytes + 1), 0, patient, Malformed, "gave a reply of 64.1 MiB: the limit is 64 MiB"},
		{reply(maxMessageBytes + 1000), 0, patient, Malformed, "gave a reply of 64.1 MiB: the limit is 64 MiB"},
		{reply(0), 5 << 20, patient, Failed, "larger than max"}, // the server's own limit
		{func(*grpc.Server) ([]byte, error) { return nil, status.Error(codes.Unknown, "oops") }, 0, patient, Failed, "failed: oops"},
		{func(s *grpc.Server) ([]byte, error) { s.Stop(); return nil, nil }, 0, 500 * time.Millisecond, Malformed, "lost its connection"},
	} {
		t.Run(c.cause, func(t *testing.T) {
			leavesNothing(t)
			m, listener := standBehind(t)
			server := grpc.NewServer()
			defer server.Stop()
			if c.answer != nil {
				plugin.RegisterPolicyServiceServer(server, scriptedService{answer: c.answer, server: server})
			}
			go func() { _ = server.Serve(listener) }()
			_, err := mustStart(t, m, Options{}).Call(1, make([]byte, c.request), c.deadline)
			wantFault(t, err, c.kind, c.cause)
		})
	}
}

func TestProcessThatListensButIsNoGRPCServer(t *testing.T) {
	for name, says := range map[string]string{"silent": "", "HTTP/1": "HTTP/1.1 400 Bad Request\r\n\r\n"} {
		t.Run(name, func(t *testing.T) {
			leavesNothing(t)
			m, listener := standBehind(t)
			go func() {
				if conn, err := listener.Accept(); err == nil {
					defer conn.Close()
					_, _ = io.WriteString(conn, says)
					_, _ = io.Copy(io.Discard, conn)
				}
			}()
			_, err := m.Start(Options{StartDeadline: 500 * time.Millisecond})
			wantFault(t, err, Malformed, "does not speak gRPC")
		})
	}
}
