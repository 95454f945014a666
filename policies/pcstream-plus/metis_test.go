//go:build toolchains

package pcstreamplus

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/phost-project/phost/sdk/sdktest"
)

// metis returns the lesser cut of gpmetis's two methods, at the trial's capacity. If every try
// overshoots that, it returns the one that does so least.
func (t trial) metis(tb testing.TB) (cut float64, fullest int) {
	lines, total := make([][]byte, len(t.weights)), 0
	for task, weight := range t.weights {
		lines[task], total = fmt.Append(nil, weight), total+weight
	}
	for _, f := range t.flows {
		lines[f.From] = fmt.Appendf(lines[f.From], " %d %.0f", f.To+1, f.TuplesPerSecond)
		lines[f.To] = fmt.Appendf(lines[f.To], " %d %.0f", f.From+1, f.TuplesPerSecond)
	}
	text, path := fmt.Appendf(nil, "%d %d 011\n", len(lines), len(t.flows)), filepath.Join(tb.TempDir(), "graph")
	for _, line := range lines {
		text = append(append(text, line...), '\n')
	}
	if err := os.WriteFile(path, text, 0o600); err != nil {
		tb.Fatal(err)
	}
	slack := float64(t.capacity*t.nodes)/float64(total) - 1
	// Bisection applies its allowance at every level, so it also gets a try with a share of it.
	shared := math.Pow(1+slack, 1/math.Ceil(math.Log2(float64(t.nodes)))) - 1
	fullest = math.MaxInt
	for _, try := range []struct {
		method string
		slack  float64
	}{{"kway", slack}, {"rb", slack}, {"rb", shared}} {
		c, f := t.judge(gpmetis(tb, path, try.method, try.slack, t.nodes))
		if f = max(f, t.capacity); f < fullest || f == fullest && c < cut {
			cut, fullest = c, f
		}
	}
	return cut, fullest
}

func gpmetis(tb testing.TB, path, method string, slack float64, parts int) (nodes []int) {
	cmd := exec.CommandContext(tb.Context(), "gpmetis", "-ptype="+method, fmt.Sprint("-ufactor=", max(1, int(1000*slack))), path, fmt.Sprint(parts))
	if out, err := cmd.CombinedOutput(); err != nil {
		tb.Fatalf("%v, from Debian's metis: %v\n%s", cmd.Args, err, out)
	}
	text, err := os.ReadFile(fmt.Sprint(path, ".part.", parts))
	if err != nil {
		tb.Fatal(err)
	}
	for field := range strings.FieldsSeq(string(text)) {
		node, err := strconv.Atoi(field)
		if err != nil {
			tb.Fatal(err)
		}
		nodes = append(nodes, node)
	}
	return nodes
}

// against returns our cut over gpmetis's. If that overshoots the capacity, we get what it took.
func (t trial) against(tb testing.TB) (ratio float64, overshot bool) {
	theirs, fullest := t.metis(tb)
	overshot, t.capacity = fullest > t.capacity, max(fullest, t.capacity)
	a := sdktest.Schedule(tb, sdktest.New(tb, trafficAlone), t.request())
	ours, fullest := t.judge(a.Nodes)
	if fullest > t.capacity {
		tb.Errorf("over the capacity: %s", a.Reason)
	}
	if ours == theirs {
		return 1, overshot
	}
	return ours / theirs, overshot
}

func TestCutsNoMoreThanGpmetis(t *testing.T) {
	for i, f := range families {
		for j, size := range [][2]int{{30, 4}, {120, 8}, {1000, 32}} {
			slack, seed := []float64{0.03, 0.3}[(i+j)%2], uint64(100+i+j)
			if ratio, _ := newTrial(f, size[0], size[1], slack, seed).against(t); ratio > 1 {
				t.Errorf("%s, %d tasks on %d nodes with %v to spare: %.3f times the cut of gpmetis", f.name, size[0], size[1], slack, ratio)
			}
		}
	}
}

// BenchmarkAgainstGpmetis reports our cut over that of gpmetis, for each size over all families at
// a tight and a loose capacity.
func BenchmarkAgainstGpmetis(b *testing.B) {
	for i, size := range [][2]int{{30, 4}, {100, 16}, {300, 8}, {1000, 64}, {3000, 16}, {10_000, 4}, {10_000, 128}} {
		b.Run(fmt.Sprintf("tasks=%d/nodes=%d", size[0], size[1]), func(b *testing.B) {
			var n, sum, worst, lost, overshots float64
			for j, f := range families {
				for k, slack := range []float64{0.03, 0.3} {
					ratio, overshot := newTrial(f, size[0], size[1], slack, uint64(1000+16*i+2*j+k)).against(b)
					if n, sum, worst = n+1, sum+ratio, max(worst, ratio); ratio > 1 {
						lost++
						b.Logf("%s with %v to spare: %.4f", f.name, slack, ratio)
					}
					if overshot {
						overshots++
					}
				}
			}
			b.ReportMetric(sum/n, "mean")
			b.ReportMetric(worst, "worst")
			b.ReportMetric(lost, "lost")
			b.ReportMetric(overshots, "overshot")
		})
	}
}
