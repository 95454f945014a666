package clock

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/phost-project/phost/abi"
	"github.com/phost-project/phost/gpuio"
	"github.com/phost-project/phost/host/internal/pipeline"
)

// Hook is what the pipeline needs to know about clocks.
var Hook = &pipeline.Hook{Op: abi.Op_OP_CLOCK, Check: check, Choices: choices, Inputs: inputs, Sound: sound, Trials: trials}

func settingOf(m *abi.ClockSetting) gpuio.Setting {
	return gpuio.Setting{CoreMHz: int(m.GetCoreMhz()), MemoryMHz: int(m.GetMemoryMhz()), PowerLimitW: m.GetPowerLimitW()}
}

func messageOf(s gpuio.Setting) *abi.ClockSetting {
	return &abi.ClockSetting{CoreMhz: uint32(s.CoreMHz), MemoryMhz: uint32(s.MemoryMHz), PowerLimitW: s.PowerLimitW}
}

func check(request *abi.Request, reply *abi.Reply) error {
	if reply.Clock == nil {
		return errors.New("gave no setting")
	}
	if s := reply.Clock.Setting; !offers(request.Shape.Clock, s) {
		return fmt.Errorf("asked for %v, which is not among the valid settings", settingOf(s))
	}
	return nil
}

func offers(card *abi.Card, s *abi.ClockSetting) bool {
	core, memory, limit := s.GetCoreMhz(), s.GetMemoryMhz(), s.GetPowerLimitW()
	free := limit >= card.MinPowerLimitW && limit <= card.MaxPowerLimitW
	if core == 0 && memory == 0 && (limit == 0 || free) {
		return true
	}
	for i := range card.CoreMhz {
		if card.CoreMhz[i] == core && card.MemoryMhz[i] == memory && (card.PowerLimitW[i] == limit || free) {
			return true
		}
	}
	return false
}

func choices(_ *abi.Request, reply *abi.Reply) []pipeline.Choice {
	return []pipeline.Choice{
		{Part: "setting", Value: settingOf(reply.GetClock().GetSetting()).String()},
		{Part: "settled", Value: strconv.FormatBool(reply.GetClock().GetSettled())},
	}
}

func inputs(request *abi.Request) map[string]any {
	r := request.Clock
	jobs := make([]map[string]any, len(r.Jobs))
	for i, j := range r.Jobs {
		jobs[i] = map[string]any{
			"name": j.Name, "batches": j.Batches, "rows": pipeline.Number(j.Rows),
			"latency_seconds": pipeline.Number(j.LatencySeconds), "max_latency_seconds": j.MaxLatencySeconds,
		}
	}
	return map[string]any{
		"setting": settingOf(r.Setting), "chosen_by": r.ChosenBy, "jobs": jobs,
		"power_w": pipeline.Number(r.PowerW), "temperature_c": pipeline.Number(r.TemperatureC), "utilisation": pipeline.Number(r.Utilisation),
		"core_mhz": pipeline.Number(r.CoreMhz), "memory_mhz": pipeline.Number(r.MemoryMhz), "throttled": r.Throttled,
		"age_seconds": r.AgeSeconds, "max_power_w": r.MaxPowerW, "initial_training_over": r.InitialTrainingOver,
	}
}

func sound(request *abi.Request) bool {
	card := request.GetShape().GetClock()
	return card != nil && request.Clock != nil && len(card.MemoryMhz) == len(card.CoreMhz) && len(card.PowerLimitW) == len(card.CoreMhz)
}

// shapeOf describes a card to policies.
func shapeOf(info gpuio.Info, saved []gpuio.Point) (id uint64, shape *abi.Shape) {
	card := &abi.Card{Uuid: info.UUID, Name: info.Name, MinPowerLimitW: info.MinPowerLimitW, MaxPowerLimitW: info.MaxPowerLimitW}
	for _, s := range info.Settings {
		card.CoreMhz, card.MemoryMhz = append(card.CoreMhz, uint32(s.CoreMHz)), append(card.MemoryMhz, uint32(s.MemoryMHz))
		card.PowerLimitW = append(card.PowerLimitW, s.PowerLimitW)
		if len(saved) == 0 {
			continue
		}
		p := gpuio.Point{LatencySeconds: math.NaN(), PowerW: math.NaN()}
		if i := slices.IndexFunc(saved, func(p gpuio.Point) bool { return p.Setting == s }); i >= 0 {
			p = saved[i]
		}
		card.SavedLatencySeconds, card.SavedPowerW = append(card.SavedLatencySeconds, p.LatencySeconds), append(card.SavedPowerW, p.PowerW)
	}
	shape = &abi.Shape{Clock: card}
	return pipeline.ShapeID(shape), shape
}
