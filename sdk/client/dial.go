package client

import (
	"cmp"
	"context"
	"net"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/phost-project/phost/internal/badinput"
	"github.com/phost-project/phost/internal/endpoint"
)

// Options say how to reach `phost serve`. Only TokenFile is required.
type Options struct {
	// Server is a URL, or HOST:PORT. It defaults to http://127.0.0.1:7465. Any
	// address but loopback needs TLS.
	Server string
	// TokenFile is the server's engine.token, or a copy. It is read for each call, so
	// it may appear or change later.
	TokenFile string
	// CAFile holds certificates in PEM form, to trust in place of the system's.
	CAFile string
	// Deadline limits each Decide and Report, unless its context ends sooner. It
	// defaults to 250 ms.
	Deadline time.Duration
}

// Dial returns a client of a server, which need not be running yet. While the server
// is away, the client tries to reach it about once a second.
func Dial(o Options) (*Client, error) {
	server, err := endpoint.Parse(cmp.Or(o.Server, endpoint.DefaultAddress), o.CAFile)
	if err = cmp.Or(err, checkDeadline(o.Deadline)); err != nil {
		return nil, err
	}
	if o.TokenFile == "" {
		return nil, badinput.Errorf("no token file is named; give engine.token, from the server's state folder")
	}
	security, port := insecure.NewCredentials(), "80"
	if server.TLS != nil {
		security, port = credentials.NewTLS(server.TLS), "443"
	}
	// gRPC's own resolver would keep a name's old address for half a minute.
	conn, err := grpc.NewClient("passthrough:///"+net.JoinHostPort(server.URL.Hostname(), cmp.Or(server.URL.Port(), port)),
		grpc.WithTransportCredentials(security), grpc.WithUnaryInterceptor(authorize(o.TokenFile, server.URL.EscapedPath())),
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           backoff.Config{BaseDelay: 50 * time.Millisecond, Multiplier: 1.6, Jitter: 0.2, MaxDelay: time.Second},
			MinConnectTimeout: 3 * time.Second,
		}),
		grpc.WithIdleTimeout(0), pings)
	if err != nil {
		return nil, badinput.Errorf("the server is %q: %w", o.Server, err)
	}
	conn.Connect()
	return newClient(conn, func() { _ = conn.Close() }, o.Deadline), nil
}

// authorize sends the token with each call, to a service that may be under a path.
func authorize(tokenFile, path string) grpc.UnaryClientInterceptor {
	return func(ctx context.Context, method string, request, response any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
		token, err := endpoint.ReadToken(tokenFile)
		if err != nil { // the server makes it when it first starts
			return status.Error(codes.Unavailable, err.Error())
		}
		// An engine's context may carry what is meant for its other services.
		ctx = metadata.NewOutgoingContext(ctx, metadata.Pairs("authorization", "Bearer "+token))
		err = invoke(ctx, path+method, request, response, conn, options...)
		if s := status.Convert(err); s.Code() == codes.Unauthenticated || s.Code() == codes.PermissionDenied {
			return status.Errorf(s.Code(), "the server refuses the token in %s: %s", tokenFile, s.Message())
		}
		return err
	}
}
