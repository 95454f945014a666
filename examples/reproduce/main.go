// Command reproduce runs the four papers' main experiments from the TOML files beside it, and
// prints each claim next to our figure, as a Markdown table. `make reproduce` runs it.
package main

import (
	"flag"
	"fmt"
	"io"
	"log"
	"os"
)

// A finding is one claim, and what came of it here.
type finding struct {
	claim, theirs, ours string
	basis               string // "measured" or "simulated"
	holds               bool
}

type paper struct {
	name       string
	experiment func(lab) ([]finding, error)
}

var papers = []paper{{"DYNO", dyno}, {"EQUILIBRIA", equilibria}, {"ExtraTree", extraTree}, {"Pc-Stream", pcStream}}

func main() {
	log.SetFlags(0)
	log.SetPrefix("reproduce: ")
	var l lab
	flag.StringVar(&l.program, "phost", "bin/phost", "the program to run")
	flag.StringVar(&l.configs, "configs", "examples/reproduce", "the folder of TOML files")
	flag.Parse()
	if err := reproduce(os.Stdout, l); err != nil {
		log.Fatal(err)
	}
}

func reproduce(w io.Writer, l lab) (err error) {
	if l.scratch, err = os.MkdirTemp("", "reproduce"); err != nil {
		return err
	}
	defer os.RemoveAll(l.scratch)
	table := "| paper | claim | its figure | ours | ours is | holds here |\n| --- | --- | --- | --- | --- | --- |\n"
	for _, p := range papers {
		log.Print(p.name)
		findings, err := p.experiment(l)
		if err != nil {
			return fmt.Errorf("%s: %w", p.name, err)
		}
		for _, f := range findings {
			verdict := "**no**"
			if f.holds {
				verdict = "yes"
			}
			table += fmt.Sprintf("| %s | %s | %s | %s | %s | %s |\n", p.name, f.claim, f.theirs, f.ours, f.basis, verdict)
		}
	}
	_, err = io.WriteString(w, table)
	return err
}
