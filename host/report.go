package host

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/phost-project/phost/host/internal/record"
	"github.com/phost-project/phost/host/internal/report"
	"github.com/phost-project/phost/internal/badinput"
	"github.com/phost-project/phost/internal/outfile"
)

// A ReportConfig says what [Report] reads and writes.
type ReportConfig struct {
	// Records are runs' records, and a server's files in any order.
	Records []string
	// Job, unless empty, selects a job, one attachment of it, or a card.
	Job string
	// Output is the HTML file, or "-" for Stdout.
	Output string
	Stdout io.Writer
	// SVGDir, unless empty, is a folder that gets each figure as a file too.
	SVGDir string
}

// A ReportResult says what was written.
type ReportResult struct {
	Output  string         `json:"output"`
	Figures []ReportFigure `json:"figures"`
	// Notes say what the records or the report lack.
	Notes []string `json:"notes"`
}

// A ReportFigure is one of a report's. File is empty unless it was saved as SVG.
type ReportFigure struct {
	Name  string `json:"name"`
	Title string `json:"title"`
	File  string `json:"file,omitempty"`
}

// Report draws records as one HTML file that works offline. It replaces that file only if all
// went well, and never replaces a record.
func Report(ctx context.Context, c ReportConfig) (*ReportResult, error) {
	if len(c.Records) == 0 {
		return nil, badinput.Errorf("a report needs a record; `phost run --record` writes one")
	}
	sources, err := report.Group(ctx, c.Records, c.Job)
	if err != nil {
		return nil, err
	}
	page, err := c.create(c.Output)
	if err != nil {
		return nil, err
	}
	result, err := c.write(ctx, page, sources)
	if err != nil {
		page.Discard()
		return nil, err
	}
	return result, page.Commit()
}

func (c ReportConfig) create(path string) (*outfile.File, error) {
	for _, input := range c.Records {
		if err := outfile.CheckApart(path, input, input+"-wal", input+"-shm"); err != nil {
			return nil, err
		}
	}
	// As after `phost report -o *.db`.
	if other, err := record.Open(path); err == nil {
		other.Close()
		return nil, badinput.Errorf("%s is a record; choose another name for the output", path)
	}
	return outfile.Create(path, c.Stdout)
}

func (c ReportConfig) write(ctx context.Context, page io.Writer, sources []report.Source) (*ReportResult, error) {
	r, err := report.Build(ctx, report.Document{Sources: sources})
	if err != nil {
		return nil, err
	}
	result := &ReportResult{Output: c.Output, Figures: []ReportFigure{}, Notes: append([]string{}, r.Notes...)}
	for _, f := range r.Figures {
		written := ReportFigure{Name: f.Name, Title: f.Title}
		if c.SVGDir != "" {
			written.File = filepath.Join(c.SVGDir, f.Name+".svg")
			if err := c.saveSVG(written.File, f.SVG); err != nil {
				return nil, err
			}
		}
		result.Figures = append(result.Figures, written)
	}
	if err := r.WriteHTML(page); err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", c.Output, err)
	}
	return result, nil
}

func (c ReportConfig) saveSVG(path string, svg []byte) error {
	if err := os.MkdirAll(c.SVGDir, 0o777); err != nil {
		return badinput.Errorf("cannot make the folder for --svg: %w", err)
	}
	file, err := c.create(path)
	if err != nil {
		return err
	}
	_, _ = file.Write(svg) // Commit reports a failure
	return file.Commit()
}
