package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/phost-project/phost/abi/admin"
	"github.com/phost-project/phost/abi/engine"
)

// scalingText is empty unless some job is scaled.
func scalingText(jobs []*admin.Job) (text string) {
	for _, j := range jobs {
		if j.Scaled != nil {
			text += "\n" + strong.Render(j.Subject) + "\n" + operatorsText(j) + columns(scalingRows(j))
		}
	}
	return text
}

func operatorsText(j *admin.Job) string {
	if len(j.Scaled.Operators) == 0 {
		return ""
	}
	share := func(x *float64) string {
		if x == nil {
			return "-"
		}
		return fmt.Sprintf("%.0f%%", 100**x)
	}
	rows := [][]string{headings("  operator", "tasks", "advice", "bounds", "busy", "busiest", "back pressure")}
	for _, op := range j.Scaled.Operators {
		advice, bounds := "-", fmt.Sprintf("%d to %d", op.MinParallelism, op.MaxParallelism)
		if tasks := cmp.Or(j.Scaling.GetAdvice()[op.Name], j.Scaling.GetParallelism()[op.Name]); tasks > 0 {
			advice = fmt.Sprint(tasks)
		}
		if op.Pinned != "" {
			bounds = "pinned"
		}
		outside := op.Pinned == "" && (op.Parallelism < op.MinParallelism || op.Parallelism > op.MaxParallelism)
		rows = append(rows, []string{
			"  " + op.Name, fmt.Sprint(op.Parallelism) + flagged(outside, "out of bounds"), advice, bounds, share(op.Busy), share(op.Busiest), share(op.BackPressure),
		})
	}
	return columns(rows)
}

func scalingRows(j *admin.Job) (rows [][]string) {
	s, answer := j.Scaled, cmp.Or(j.Scaling, new(engine.Scaling))
	add := func(name, value string) {
		if value != "" {
			rows = append(rows, []string{"  " + label(name), value})
		}
	}
	switch {
	case s.AgeSeconds == nil:
		add("load", "not yet measured")
	case s.Stale:
		add("stale", caution.Render(fmt.Sprintf("these figures and the advice are %.0f s old", s.GetAgeSeconds())))
	}
	var load []string
	if s.OfferedRate != nil {
		load = append(load, tuplesASecond(s.GetOfferedRate())+" offered")
	}
	if s.Throughput != nil {
		load = append(load, tuplesASecond(s.GetThroughput())+" read")
	}
	add("load", strings.Join(load, ", "))
	backlog := "unknown"
	if s.Backlog != nil {
		backlog = humanize.Comma(int64(s.GetBacklog()+0.5)) + " records"
	}
	if s.LagSeconds != nil {
		backlog += fmt.Sprintf(", a lag of %.0f s", s.GetLagSeconds())
	}
	add("backlog", backlog+flagged(s.Behind, "behind"))
	if answer.Capacity == nil {
		add("capacity", "not yet known")
	} else {
		add("capacity", tuplesASecond(answer.GetCapacity())+flagged(answer.Extrapolated, "extrapolated"))
	}
	if answer.SafeRate != nil {
		add("safe rate", caution.Render(tuplesASecond(answer.GetSafeRate())))
	}
	add("bottleneck", answer.Bottleneck.GetAdvice())
	add("held", s.Hold)
	add("reason", j.ScalingReason)
	return rows
}

// warningsText lists the pauses, and the clusters that do not answer.
func warningsText(s *admin.StatusResponse) (text string) {
	for _, c := range s.Clusters {
		if !c.Reachable {
			text += caution.Render(fmt.Sprintf("Flink at %s is unreachable, so the advice for its jobs is stale: %s", c.Url, c.Failure)) + "\n"
		}
	}
	for _, p := range s.Pauses {
		paused := "paused"
		if p.ByTeam {
			paused = "paused by its team"
		}
		text += caution.Render(fmt.Sprintf("%s is %s until %s.", cmp.Or(p.Job, "Every job"), paused, cmp.Or(p.Until, "`phost resume`"))) + "\n"
	}
	if text != "" {
		text = "\n" + text
	}
	return text
}
