package inference

import (
	"math"

	"github.com/phost-project/phost/gpuio"
	"github.com/phost-project/phost/internal/badinput"
	"github.com/phost-project/phost/internal/input/table"
)

// A GPU is a table of how one program fares at each setting.
type GPU struct {
	*gpuio.Emulation
	// Seconds is what a request of the mean size takes at the driver's clocks.
	Seconds float64
}

// GPUOf takes points with the top setting first.
func GPUOf(name string, points []gpuio.Point) GPU {
	return GPU{gpuio.EmulationOf(name, points), points[0].LatencySeconds}
}

// A100 has the geometric means of eight BERT and OPT workloads on an A100-40GB-PCIE, for requests of 50 ms. They are
// fitted to the measurements of Lee and co-authors, "EnergAIzer", ISPASS 2026.
func A100() GPU {
	var points []gpuio.Point
	for i, row := range [][3]float64{ // slowdown, busy watts and idle watts
		{1, 229.5, 67.3}, {0.997, 218.6, 60.6}, {1.001, 208.8, 55.1}, {1.069, 183.2, 51.8}, {1.119, 162.6, 49.2}, {1.156, 151, 48.1},
		{1.221, 144.9, 47.3}, {1.385, 133.4, 46.4}, {1.505, 125.8, 46}, {1.692, 116.8, 45.5}, {1.922, 109.7, 45.3},
	} {
		points = append(points, gpuio.Point{Setting: gpuio.Setting{CoreMHz: 1410 - 90*i}, LatencySeconds: 0.05 * row[0], PowerW: row[1], IdleW: row[2]})
	}
	return GPUOf("an A100", points)
}

// AddIdlePower fills in the points' idle power from a table of it by core clock.
func AddIdlePower(points []gpuio.Point, path string, o table.Options) error {
	r, err := table.Open(path, o)
	if err != nil {
		return err
	}
	defer r.Close()
	clockCol, err := r.Column("core_mhz")
	if err != nil {
		return err
	}
	powerCol, err := r.Column("idle_power_w", "idle_w", "idle_power") // --map idle_w is the sweep table's
	if err != nil {
		return err
	}
	watts := map[float64]float64{}
	for r.Next() {
		mhz, err := r.In(clockCol, table.Megahertz)
		if err != nil {
			return err
		}
		if mhz = math.Round(mhz); watts[mhz] != 0 {
			return r.Errorf("%v MHz comes twice; give one row for each core clock", mhz)
		}
		if watts[mhz], err = r.In(powerCol, table.Watts); err != nil {
			return err
		} else if watts[mhz] <= 0 {
			return r.Errorf("%s is %s; give watts above zero", r.Name(powerCol), r.Text(powerCol))
		}
	}
	for i, p := range points {
		if points[i].IdleW = watts[float64(p.CoreMHz)]; points[i].IdleW == 0 && r.Err() == nil {
			return badinput.Errorf("%s has no row for %d MHz, which the GPU's table has", path, p.CoreMHz)
		} else if points[i].IdleW > p.PowerW {
			return badinput.Errorf("%s has %g W for an idle GPU at %d MHz, and the GPU's table has only %g W for a busy one", path, points[i].IdleW, p.CoreMHz, p.PowerW)
		}
	}
	return r.Err()
}
