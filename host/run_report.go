package host

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/phost-project/phost/host/internal/report"
	"github.com/phost-project/phost/internal/badinput"
	"github.com/phost-project/phost/internal/outfile"
)

// A pendingReport is the report of runs that are yet to be made.
type pendingReport struct {
	file    *outfile.File
	records string // a temporary folder
}

// openReport finds out whether the report can be written, and would replace no other file of the run's.
func openReport(path string, others []string) (*pendingReport, error) {
	if path == "-" {
		return nil, badinput.Errorf("--report needs a file of its own")
	}
	if err := outfile.CheckApart(path, others...); err != nil {
		return nil, err
	}
	file, err := ReportConfig{}.create(path) // which spares a record
	if err != nil {
		return nil, err
	}
	records, err := os.MkdirTemp("", "phost-records-")
	if err != nil {
		file.Discard()
		return nil, fmt.Errorf("making room for the report's records: %w", err)
	}
	return &pendingReport{file, records}, nil
}

// write goes on after ctx has ended, since an interrupted run keeps what it has.
func (r *pendingReport) write(ctx context.Context, d report.Document) error {
	if err := report.Write(context.WithoutCancel(ctx), r.file, d); err != nil {
		return fmt.Errorf("writing the report: %w", err)
	}
	return r.file.Commit()
}

func (r *pendingReport) close() {
	r.file.Discard() // which does nothing after a Commit
	os.RemoveAll(r.records)
}

func runAndReport(ctx context.Context, c RunConfig) (*Summary, error) {
	if outfile.Same(c.Report, c.Record) || outfile.Same(c.Report, c.Output) {
		return nil, badinput.Errorf("--report needs a file of its own")
	}
	r, err := openReport(c.Report, c.inputs())
	if err != nil {
		return nil, err
	}
	defer r.close()
	if c.Record == "" {
		c.Record = filepath.Join(r.records, "run.db")
	}
	s, err := run(ctx, c)
	if s == nil {
		return nil, err
	}
	return s, errors.Join(err, r.write(ctx, report.Document{Command: c.Command, Sources: []report.Source{{Paths: []string{c.Record}}}}))
}
