// Command reproduce runs the four papers' main experiments from the TOML files beside it, and
// prints each claim next to our figure, as a Markdown table. `make reproduce` runs it.
// Arguments name the papers to run, in place of all.
package main

import (
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"slices"
	"strings"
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
	chosen, err := choose(flag.Args())
	if err == nil {
		err = reproduce(os.Stdout, l, chosen)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func choose(names []string) (chosen []paper, err error) {
	if len(names) == 0 {
		return papers, nil
	}
	for _, name := range names {
		i := slices.IndexFunc(papers, func(p paper) bool { return strings.EqualFold(p.name, name) })
		if i < 0 {
			return nil, fmt.Errorf("no paper is named %q; use DYNO, EQUILIBRIA, ExtraTree or Pc-Stream", name)
		}
		chosen = append(chosen, papers[i])
	}
	return chosen, nil
}

func reproduce(w io.Writer, l lab, papers []paper) (err error) {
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
