package cli

import (
	"encoding/csv"
	"flag"
	"fmt"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/phost-project/phost/gpuio"
	"github.com/phost-project/phost/host/internal/bench"
	"github.com/phost-project/phost/host/internal/bench/inference"
	"github.com/phost-project/phost/host/internal/core"
	"github.com/phost-project/phost/host/internal/gpu"
	"github.com/phost-project/phost/host/internal/gpu/sweeptable"
	"github.com/phost-project/phost/host/internal/service"
	"github.com/phost-project/phost/internal/input/table"
	"github.com/phost-project/phost/policies"
)

// A serviceDay is a day's load that peaks at 70% of a GPU's capacity.
type serviceDay struct {
	gpu      inference.GPU
	requests func() inference.Requests
}

// at runs it at one setting, with no host.
func (d serviceDay) at(setting gpuio.Setting, limit service.Limit) inference.Figures {
	s := inference.NewServer(inference.Options{
		GPU: d.gpu, Requests: d.requests(), Limit: limit, Rate: func(second int64) float64 { return 0.7 / d.gpu.Seconds * inference.Day(second) },
	})
	must(0, s.Apply(setting))
	for range 86400 {
		must(0, s.Advance())
	}
	return s.Figures()
}

// limits are 1.25 and 2 times the mean that the driver's clocks keep in 99% of the minutes, and the
// lowest of the usual buckets' bounds that are over 1.25 times their p95 and p99 likewise.
func (d serviceDay) limits() []service.Limit {
	kept := func(quantile float64) float64 {
		low, high := d.gpu.Seconds, 10_000*d.gpu.Seconds
		for high > 1.05*low {
			if middle := math.Sqrt(low * high); d.at(gpuio.Setting{}, service.Limit{Quantile: quantile, Seconds: middle}).OverLimitShare <= 0.01 {
				high = middle
			} else {
				low = middle
			}
		}
		return high
	}
	tail := func(quantile float64) service.Limit {
		bounds := []float64{.05, .1, .25, .5, 1, 2.5, 5, 10, 25, 50, 100, 250}
		i, _ := slices.BinarySearch(bounds, 1.25*kept(quantile))
		return service.Limit{Quantile: quantile, Seconds: bounds[min(i, len(bounds)-1)]}
	}
	mean := kept(0)
	return []service.Limit{{Seconds: 1.25 * mean}, {Seconds: 2 * mean}, tail(0.95), tail(0.99)}
}

// bestClock is the one of least energy that is over the limit for at most a point more than the driver's.
func (d serviceDay) bestClock(limit service.Limit, driver inference.Figures) inference.Figures {
	best := driver
	for _, setting := range d.gpu.Info().Settings {
		if b := must(d.gpu.At(setting)); 0.7*b.Slowdown < 1.2 { // or it is hours behind
			if f := d.at(setting, limit); f.OverLimitShare <= driver.OverLimitShare+0.01 && f.EnergyJ < best.EnergyJ {
				best = f
			}
		}
	}
	return best
}

var (
	servicePrograms = flag.String("service-programs", "", "a pattern for the A100's programs that BenchmarkServices runs")
	serviceTrace    = flag.String("service-trace", "conv", "its trace: conv or code")
	serviceIdle     = flag.Float64("service-idle", 0, "its idle watts at every clock, as if the driver slowed an idle GPU")
)

// BenchmarkServices gives the figures of docs/results.md. The policy was tuned on BERT and OPT, with the trace conv.
func BenchmarkServices(b *testing.B) {
	data := os.Getenv("PHOST_DATA")
	if data == "" {
		b.Skip("PHOST_DATA is not set")
	}
	sweep, idle := filepath.Join(data, "dvfs/a100-energaizer/sweep.csv"), filepath.Join(data, "dvfs/a100-energaizer/idle.csv")
	if *serviceIdle > 0 {
		rows := "core_mhz,idle_w\n"
		for mhz := 210; mhz <= 1410; mhz += 15 {
			rows += fmt.Sprintf("%d,%g\n", mhz, *serviceIdle)
		}
		idle = filepath.Join(b.TempDir(), "idle.csv")
		must(0, os.WriteFile(idle, []byte(rows), 0o600))
	}
	input := filepath.Join(data, "rates/azure-llm-2023/AzureLLMInferenceTrace_"+*serviceTrace+".csv")
	trace := must(inference.ReadTrace(input, table.Options{}))
	var programs []string
	for _, row := range must(csv.NewReader(strings.NewReader(string(must(os.ReadFile(sweep))))).ReadAll())[1:] {
		if regexp.MustCompile(*servicePrograms).MatchString(row[0]) && !slices.Contains(programs, row[0]) {
			programs = append(programs, row[0])
		}
	}
	var byDriver, byBest, overDriver, overBest, missed, busy []float64
	for _, program := range programs {
		o := table.Options{Map: map[string]string{"latency_ms": "time_ms"}, Where: map[string]string{"program": program}}
		points := must(sweeptable.Read(sweep, o))
		must(0, inference.AddIdlePower(points, idle, table.Options{}))
		day := serviceDay{inference.GPUOf(program, points), func() inference.Requests { return inference.Repeat(trace, 0) }}
		for _, limit := range day.limits() {
			driver := day.at(gpuio.Setting{}, limit)
			best := day.bestClock(limit, driver)
			s := must(bench.Run(b.Context(), bench.RunConfig{
				Config:   core.Config{Shipped: policies.Shipped(), Policies: []string{"equilibria-plus"}, Log: slog.New(slog.DiscardHandler)},
				Workload: "service", GPUConfig: gpu.Config{GPU: sweep}, IdlePower: idle, Input: input, Map: o.Map, Where: o.Where, MaxLatency: limit.String(),
			}))
			byDriver, byBest = append(byDriver, 100*(1-*s.EnergyJ/driver.EnergyJ)), append(byBest, 100*(1-*s.EnergyJ/best.EnergyJ))
			overDriver, overBest = append(overDriver, 100*(*s.OverLimitShare-driver.OverLimitShare)), append(overBest, 100*(*s.OverLimitShare-best.OverLimitShare))
			n := len(byDriver) - 1
			busy = append(busy, 100*float64(driver.Requests)*day.gpu.Seconds/float64(driver.Seconds))
			missed = append(missed, math.Abs(100**s.Service.EstimatedSaving-byDriver[n]))
			fmt.Printf("%-38s %-18.18v saves %5.1f%% (estimated %4.1f ± %.1f), and %5.1f%% beside %4.0f MHz; points more over the limit: %+.1f and %+.1f\n",
				program, limit, byDriver[n], 100**s.Service.EstimatedSaving, 100**s.Service.SavingMargin, byBest[n], best.MeanCoreMHz, overDriver[n], overBest[n])
		}
	}
	for i, x := range [][]float64{byDriver, overDriver, byBest, overBest, missed, busy} {
		slices.Sort(x)
		what := []string{"% saved beside the driver", "points more over the limit", "% saved beside the best clock", "points more over the limit", "points off in the estimate", "% busy at the driver's clocks"}[i]
		fmt.Printf("%-30s median %5.1f, from %5.1f to %5.1f, in %d days\n", what, x[len(x)/2], x[0], x[len(x)-1], len(x))
	}
}

func runService(t *testing.T, policy string, c bench.RunConfig) *bench.Summary {
	c.Workload, c.Config = "service", core.Config{Shipped: policies.Shipped(), Policies: []string{policy}, Log: slog.New(slog.DiscardHandler)}
	s, err := bench.Run(t.Context(), c)
	if err != nil || s.Faults > 0 {
		t.Fatalf("got %+v, %v", s, err)
	}
	return s
}

func TestAServiceSavesEnergyWithinItsLimitAndKnowsHowMuch(t *testing.T) {
	t.Parallel()
	rates := filepath.Join(t.TempDir(), "rates.csv")
	must(0, os.WriteFile(rates, []byte("rate\n3\n10\n0\n10\n1\n6\n"), 0o600)) // with sudden bursts, and a lull
	for _, limit := range []string{"300ms", "p95=1s"} {
		c := bench.RunConfig{Rate: rates, Step: 25 * time.Minute, PeakShare: 0.7, MaxLatency: limit}
		driver, plus := runService(t, "driver", c), runService(t, "equilibria-plus", c)
		saving, estimate := 1 - *plus.EnergyJ / *driver.EnergyJ, plus.Service
		if saving < 0.15 || *plus.OverLimitShare > *driver.OverLimitShare+0.02 || math.Abs(*estimate.EstimatedSaving-saving) > *estimate.SavingMargin {
			t.Errorf("under %s it saves %.3f, estimated as %.3f ± %.3f, and is over for %.3f against %.3f",
				limit, saving, *estimate.EstimatedSaving, *estimate.SavingMargin, *plus.OverLimitShare, *driver.OverLimitShare)
		}
	}
}

func TestAServiceIsNotSlowedWhereThatTakesMorePower(t *testing.T) {
	t.Parallel()
	sweep := filepath.Join(t.TempDir(), "sweep.csv")
	must(0, os.WriteFile(sweep, []byte("core_mhz,latency_ms,power_w,idle_w\n1400,50,240,60\n1000,60,150,45\n700,90,140,45\n400,160,130,45\n"), 0o600))
	s := runService(t, "equilibria-plus", bench.RunConfig{GPUConfig: gpu.Config{GPU: sweep}, Rate: "4", MaxLatency: "10s", Duration: 2 * time.Hour, Warmup: time.Hour})
	if mhz := s.Service.MeanCoreMHz; mhz < 950 || mhz > 1050 {
		t.Errorf("the mean clock is %.0f MHz, and 1000 takes the least power", mhz)
	}
}

func TestAServiceIsGovernedAlikeOnBothRuntimes(t *testing.T) {
	long(t)
	args := []any{"--workload", "service", "--peak", "70%", "--duration", "3h", "-p"}
	wasm, builtin := run(t, 0, append(args, "equilibria-plus.wasm")...), run(t, 0, append(args, "equilibria-plus")...)
	if *wasm.EnergyJ != *builtin.EnergyJ || wasm.Service.MeanCoreMHz > 1200 {
		t.Errorf("compiled in:\n%s\nas Wasm:\n%s", builtin.stdout, wasm.stdout)
	}
}

func TestTheColumnOfIdlePowerCanBeMappedBesideASweep(t *testing.T) {
	dir := t.TempDir()
	sweep := writeConfig(t, filepath.Join(dir, "sweep.csv"), "core_mhz,memory_mhz,latency_ms,power_w\n600,810,40,45\n1200,810,31,60\n")
	energy := func(column string, more ...any) float64 {
		idle := writeConfig(t, filepath.Join(dir, "idle.csv"), "core_mhz,"+column+"\n600,20\n1200,25\n")
		return *run(t, 0, append(more, "--workload", "service", "--duration", "1m", "-p", "driver", "--gpu", sweep, "--idle-power", idle)...).EnergyJ
	}
	if mapped, named := energy("watts", "--map", "idle_power_w=watts"), energy("idle_power_w"); mapped != named {
		t.Errorf("the mapped column gives %v J, and the named one %v J", mapped, named)
	}
}
