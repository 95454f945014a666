package host

import (
	"math"
	"slices"

	"github.com/phost-project/phost/abi"
	"github.com/phost-project/phost/host/internal/compare"
)

// A metric is a column of a comparison, and where a summary has it.
type metric struct {
	compare.Metric
	of func(*Summary) float64 // NaN if it is unknown
}

func column(key, title, unit string, scale float64, decimals int, of func(*Summary) float64) metric {
	return metric{compare.Metric{Key: key, Title: title, Unit: unit, Scale: scale, Decimals: decimals}, of}
}

func (m metric) headline() metric {
	m.Headline = true
	return m
}

func orNaN(value *float64) float64 {
	if value == nil {
		return math.NaN()
	}
	return *value
}

// metricsFor returns the columns that suit the hooks in which the contenders may differ.
func metricsFor(hooks []string) []metric {
	var (
		latency  = column("mean_latency_ms", "latency", "ms", 1, 4, func(s *Summary) float64 { return s.MeanLatencyMs })
		p99      = column("p99_latency_ms", "p99", "ms", 1, 4, func(s *Summary) float64 { return s.P99LatencyMs })
		regret   = column("regret", "regret", "%", 100, 1, func(s *Summary) float64 { return orNaN(s.Regret) })
		power    = column("mean_power_w", "power", "W", 1, 2, func(s *Summary) float64 { return orNaN(s.MeanPowerW) })
		energy   = column("energy_j", "energy", "kJ", 1e-3, 3, func(s *Summary) float64 { return orNaN(s.EnergyJ) })
		training = column("training_seconds", "training", "s", 1, 0, func(s *Summary) float64 { return s.TrainingSeconds })

		over       = column("over_limit_share", "over limit", "%", 100, 2, func(s *Summary) float64 { return s.OverLimitShare })
		workers    = column("worker_hours", "worker-hours", "", 1, 2, func(s *Summary) float64 { return s.WorkerHours })
		rescales   = column("rescales", "rescales", "", 1, 1, func(s *Summary) float64 { return float64(s.Rescales) })
		nodes      = column("active_nodes", "active nodes", "", 1, 1, func(s *Summary) float64 { return s.ActiveNodes })
		migrations = column("migrations", "migrations", "", 1, 1, func(s *Summary) float64 { return float64(s.Migrations) })
		remote     = column("remote_share", "remote", "%", 100, 1, func(s *Summary) float64 { return s.RemoteShare })
	)
	switch has := func(op abi.Op) bool { return slices.Contains(hooks, op.Name()) }; {
	case has(abi.Op_OP_SCALE):
		return []metric{workers.headline(), over, rescales, nodes, latency, p99}
	case has(abi.Op_OP_SCHEDULE):
		return []metric{latency.headline(), p99, over, migrations, nodes, remote}
	case has(abi.Op_OP_CLOCK) || has(abi.Op_OP_TRAIN):
		return []metric{latency.headline(), p99, regret, power.headline(), energy, training}
	}
	return []metric{latency.headline(), p99.headline(), regret}
}
