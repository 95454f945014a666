package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
)

// A lab runs phost as a script would, by its flags and JSON.
type lab struct {
	program string
	configs string
	scratch string
}

func (l lab) config(name string) string { return filepath.Join(l.configs, name+".toml") }

func (l lab) phost(result any, args ...string) error {
	var stderr bytes.Buffer
	cmd := exec.Command(l.program, append(args, "--json")...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return fmt.Errorf("%v: %w\n%s", cmd, err, &stderr)
	}
	return json.Unmarshal(out, result)
}

// A summary has the figures of a run that the claims need.
type summary struct {
	LatencyMs   float64 `json:"mean_latency_ms"`
	Throughput  float64 `json:"throughput"`
	ActiveNodes float64 `json:"active_nodes"`
	Nodes       []struct{}
	Efficiency  struct{ Total, Dynamic float64 }
	Model       struct{ R2 float64 }
	Wall        struct {
		DecideMicros float64 `json:"decide_mean_us"`
	}
}

type contender struct {
	Name string
	Runs []summary // one for each seed
}

func (c contender) mean(figure func(summary) float64) (mean float64) {
	for _, run := range c.Runs {
		mean += figure(run) / float64(len(c.Runs))
	}
	return mean
}

func (c contender) latencyMs() float64 { return c.mean(func(s summary) float64 { return s.LatencyMs }) }

// compare returns the paper's policy, which its file lists first, and then the baselines.
func (l lab) compare(config string, flags ...string) (contender, []contender, error) {
	var result struct{ Contenders []contender }
	if err := l.phost(&result, append([]string{"compare", "--config", l.config(config)}, flags...)...); err != nil {
		return contender{}, nil, err
	}
	if len(result.Contenders) < 2 {
		return contender{}, nil, fmt.Errorf("%s needs a policy and a baseline", l.config(config))
	}
	return result.Contenders[0], result.Contenders[1:], nil
}

// record runs phost once, and returns the path of the record.
func (l lab) record(name string, flags ...string) (string, error) {
	path := filepath.Join(l.scratch, name+".db")
	return path, l.phost(new(summary), append([]string{"run", "--record", path}, flags...)...)
}
