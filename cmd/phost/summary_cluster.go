package main

import (
	"fmt"
	"time"

	"github.com/phost-project/phost/host"
)

func clusterRows(s *host.Summary, basis string) (rows [][]string) {
	add := func(name, format string, args ...any) { rows = append(rows, row(name, format, args...)) }
	span := func(seconds int) time.Duration { return time.Duration(seconds) * time.Second }
	add("stream", "%v, with %s tuples, in %s", span(s.StreamSeconds), count(s.Tuples), seconds(s.Wall.Seconds))
	rows = append(rows, latencyRow(s, basis))
	if s.MaxLatencyMs != nil {
		add("limit", "over %s for %s, or %.1f%% of the time%s",
			seconds(*s.MaxLatencyMs/1e3), strong.Render(span(s.OverLimitSeconds).String()), 100*s.OverLimitShare, basis)
	}
	add("throughput", "%s tuples a second; %s left waiting%s", count(int(s.Throughput+0.5)), count(s.Backlog), basis)
	add("workers", "%s worker-hours, on %.1f nodes", strong.Render(fmt.Sprintf("%.1f", s.WorkerHours)), s.ActiveNodes)
	add("rescales", "%s, which stopped the job for %v", count(s.Rescales), span(s.PausedSeconds))
	if s.SafeRate != nil {
		add("safe rate", "%s tuples a second, last advised at %v", count(int(*s.SafeRate)), span(int(*s.SafeRateAt)))
	}
	return append(rows, decidingRow(s))
}

func parallelismText(s *host.Summary) string {
	rows := [][]string{{label("operator"), faint.Render("tasks: mean"), faint.Render("range"), faint.Render("at the end")}}
	for i, op := range s.Operators {
		if i == maxOperatorRows {
			return columns(rows) + fmt.Sprintf("and %d more; --json has all\n", len(s.Operators)-i)
		}
		rows = append(rows, []string{op.Name, fmt.Sprintf("%.1f", op.Mean), fmt.Sprintf("%d to %d", op.Least, op.Most), count(op.Last)})
	}
	return columns(rows)
}
