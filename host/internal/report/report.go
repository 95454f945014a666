// Package report turns records into figures, and figures into one HTML file that
// works offline.
package report

import (
	"context"
	"errors"
	"io"
)

// A Figure is a picture with its words.
type Figure struct {
	// Name suits a file's name. Title and Caption are plain text.
	Name, Title, Caption string
	// SVG stands alone, and is safe to inline or to show as an image.
	SVG []byte
}

// A Source says what to read.
type Source struct {
	// Label names the contender. If empty, it is taken from the record.
	Label string
	// Paths are one record, or a server's consecutive files.
	Paths []string
	// Subject, unless empty, selects a job, one attachment of it, or a card.
	Subject string
	// Last, unless 0, selects the latest so many decisions, and as many outcomes.
	Last int
}

// An Estimate is a mean with its confidence interval. What is unknown is NaN.
type Estimate struct{ Mean, Low, High float64 }

// A Metric has a value for each contender.
type Metric struct {
	Title, Unit string
	Values      []Estimate
}

// A Comparison is the result of running several contenders.
type Comparison struct {
	// Contenders share their colours with the sources that have the same labels.
	Contenders []string
	Metrics    []Metric
	Header     []string
	Rows       [][]string
	Notes      []string
	// Label is "simulated", "emulated" or "".
	Label string
}

// A Document says what goes into a report. All but Sources may be left out.
type Document struct {
	Title, Command string
	Comparison     *Comparison
	Sources        []Source
}

// Figures draws what a source has to show, which may be nothing.
func Figures(ctx context.Context, _ Source) ([]Figure, error) { return nil, ctx.Err() }

// Write writes a report as HTML.
func Write(context.Context, io.Writer, Document) error { return errors.ErrUnsupported }
