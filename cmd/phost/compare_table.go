package main

import (
	"slices"
	"strings"

	"charm.land/lipgloss/v2"

	"github.com/phost-project/phost/host"
)

const (
	tableWidth = 110
	gutter     = "   "
)

func comparedText(c *host.Compared, format string) string {
	t := c.Table()
	switch format {
	case "csv":
		return t.CSV()
	case "markdown":
		return t.Markdown()
	}
	text := lipgloss.Wrap(t.Caption, tableWidth, "") + "\n"
	groups := t.Columns()
	names := groups[0][0]
	names[0] += " " + caution.Render("("+t.Basis+")")
	names = padded(names, lipgloss.Left)

	// Columns that do not fit go in a further block, which has the names again.
	var blocks [][]string
	for _, group := range groups[1:] {
		lines := make([]string, len(names))
		for _, column := range group {
			lines = beside(lines, aligned(column))
		}
		if len(blocks) == 0 || lipgloss.Width(blocks[len(blocks)-1][0]+lines[0]) > tableWidth {
			blocks = append(blocks, slices.Clone(names))
		}
		for i, line := range lines {
			blocks[len(blocks)-1][i] += line
		}
	}
	for _, lines := range blocks {
		lines = slices.Insert(lines, 1, faint.Render(strings.Repeat("─", lipgloss.Width(lines[0]))))
		text += "\n"
		for _, line := range lines {
			text += strings.TrimRight(line, " ") + "\n"
		}
	}
	text += "\n"
	for _, note := range t.Notes {
		text += indent(lipgloss.Wrap(note, tableWidth, ""), "")
	}
	return text
}

func beside(lines, column []string) []string {
	for i, cell := range column {
		lines[i] += gutter + cell
	}
	return lines
}

// aligned lines up the means and the margins of a column, under its heading.
func aligned(column []string) []string {
	means, margins := make([]string, len(column)-1), make([]string, len(column)-1)
	for i, cell := range column[1:] {
		means[i], margins[i], _ = strings.Cut(cell, " ± ")
	}
	cells, wide := padded(means, lipgloss.Right), padded(margins, lipgloss.Right)
	for i, margin := range margins {
		switch {
		case margin != "":
			cells[i] += faint.Render(" ± " + wide[i])
		case wide[i] != "":
			cells[i] += "   " + wide[i]
		}
	}
	return padded(append(column[:1:1], cells...), lipgloss.Right)
}

// padded makes cells equally wide.
func padded(cells []string, side lipgloss.Position) (even []string) {
	width := lipgloss.Width(strings.Join(cells, "\n"))
	for _, cell := range cells {
		even = append(even, lipgloss.PlaceHorizontal(width, side, cell))
	}
	return even
}
