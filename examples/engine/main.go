// Command engine is a toy stream engine that asks phost where its operators should
// run. It only pretends to run them: its times are made up.
//
//	engine                                      embeds a host
//	engine -plugin phost -- --mode act          starts `phost plugin --mode act`
//	engine -server URL -token DIR/engine.token  dials `phost serve`
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"time"

	"github.com/phost-project/phost/abi/engine"
	"github.com/phost-project/phost/host"
	"github.com/phost-project/phost/policies"
	"github.com/phost-project/phost/sdk/client"
)

var (
	server  = flag.String("server", "", "a server's `URL`")
	token   = flag.String("token", "", "the `file` with the server's token for engines")
	plugin  = flag.String("plugin", "", "the phost `program` to start; its flags follow --")
	batches = flag.Uint64("batches", 200, "how many batches to run")
	pause   = flag.Duration("pause", 10*time.Millisecond, "the time between batches")
)

// A decider is a *host.Host or a *client.Client.
type decider interface {
	Attach(context.Context, *engine.AttachRequest) (*engine.AttachResponse, error)
	Decide(context.Context, *engine.DecideRequest) (*engine.DecideResponse, error)
	Report(context.Context, *engine.ReportRequest) (*engine.ReportResponse, error)
	Detach(context.Context, *engine.DetachRequest) (*engine.DetachResponse, error)
	Close()
}

func connect() (decider, error) {
	switch {
	case *server != "":
		return client.Dial(client.Options{Server: *server, TokenFile: *token})
	case *plugin != "":
		return client.Start(client.PluginOptions{Program: *plugin, Args: flag.Args()})
	}
	return host.New(host.Config{Shipped: policies.Shipped()})
}

func main() {
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	phost, err := connect()
	if err != nil {
		return err
	}
	defer phost.Close()
	ctx := context.Background()
	interrupted, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()

	attached, err := phost.Attach(ctx, &engine.AttachRequest{Name: "toy"})
	if err != nil {
		return err
	}
	fmt.Printf("attached, with a model of %d batches\n", attached.TrainedBatches)

	var planID string
	for batch := uint64(1); batch <= *batches && interrupted.Err() == nil; batch++ {
		rows, now := []int64{100, 3000, 100_000}[batch%3], float64(batch)
		query := &engine.PlaceQuery{Plan: planID}
		if planID == "" {
			query = plan()
		}
		query.Rows = &rows

		decision, err := phost.Decide(ctx, &engine.DecideRequest{
			Job: attached.Job, Batch: batch, TimeSeconds: &now, Hook: &engine.DecideRequest_Place{Place: query},
		})
		if errors.Is(err, client.ErrBadInput) {
			return err
		}
		// The stream never waits for phost: with no decision to act on, it runs its own plan.
		device, why := "cpu", ""
		switch {
		case err != nil:
			why = err.Error()
		case decision.Observing:
			planID, why = decision.GetPlace().Plan, "advised "+decision.GetPlace().Advice["join"]
		default:
			planID, device, why = decision.GetPlace().Plan, decision.GetPlace().Devices["join"], "chosen by "+decision.ChosenBy
		}
		fmt.Printf("batch %d: %d rows, join on %s (%s)\n", batch, rows, device, why)

		ran := execute(rows, device)
		if ran.Plan = planID; planID == "" {
			ran.WholePlan = plan()
		}
		_, err = phost.Report(ctx, &engine.ReportRequest{
			Job: attached.Job, Batch: batch, TimeSeconds: &now, Hook: &engine.ReportRequest_Place{Place: ran},
		})
		if err != nil && !errors.Is(err, client.ErrUnavailable) { // a lost report costs the model one sample
			return err
		}
		time.Sleep(*pause)
	}
	_, err = phost.Detach(ctx, &engine.DetachRequest{Job: attached.Job})
	return err
}

// plan is the job: a scan on the CPU, then a join on either device.
func plan() *engine.PlaceQuery {
	return &engine.PlaceQuery{
		Devices:   []*engine.Device{{Name: "cpu", Kind: "cpu"}, {Name: "gpu0", Kind: "gpu"}},
		Operators: []*engine.Operator{{Name: "scan", Kind: "Scan", Allowed: []string{"cpu"}}, {Name: "join", Kind: "Join"}},
		Edges:     []*engine.Edge{{From: "scan", To: "join"}},
	}
}

// execute stands for running a batch, on a GPU that is slow to start and quick per row.
func execute(rows int64, device string) *engine.PlaceReport {
	scan, join := 1e-4+1e-8*float64(rows), 1e-4+1e-6*float64(rows)
	if device == "gpu0" {
		join = 1e-2 + 5e-8*float64(rows)
	}
	return &engine.PlaceReport{
		Rows: rows, LatencySeconds: new(scan + join),
		Operators: []*engine.OperatorRun{{Name: "scan", Device: "cpu", Seconds: &scan}, {Name: "join", Device: device, Seconds: &join}},
	}
}
