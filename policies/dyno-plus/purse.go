package dynoplus

import "github.com/phost-project/phost/sdk"

const (
	// Learning pays most at the start, so trials may spend the earnings of
	// advanceBatches before those have run. As much again may be saved up.
	advanceBatches = 1800
	// usualBatches is how many the usual time is a mean of.
	usualBatches = 600
	// awaitedDecisions is how long a trial's outcome is waited for.
	awaitedDecisions = 4
)

// A purse holds what trials have cost, beyond what the job's work has earned.
type purse struct {
	owedSeconds  float64
	usualSeconds float64 // of a batch
	batches      float64
}

func (p *purse) balance(share, batchSeconds float64) float64 {
	// While the load rises, the batch at hand says more of what is to come than the past.
	return float64(share*advanceBatches*max(p.usualSeconds, batchSeconds/2)) - p.owedSeconds
}

// A trial is the latest proposal that was made to learn from.
type trial struct {
	sequence uint64 // or 0, once it is settled
	purpose  purpose
	// bestSeconds and likelySeconds were expected of the best placement and of this one.
	bestSeconds, likelySeconds float64
}

type purpose int

const (
	learning purpose = iota
	watching         // which is paid for beforehand, by waiting
)

// awaited keeps an engine that asks early from getting the same trial twice.
func (t *trial) awaited(sequence uint64) bool {
	return t.sequence != 0 && sequence-t.sequence < awaitedDecisions
}

// settle accounts for a batch that ran, and took so long, or 0 if that is unknown.
func (p *Policy) settle(o *sdk.PlaceOutcome, seconds float64) {
	purse := &p.purse
	if t := p.trial; t.sequence != 0 && t.sequence == o.Sequence {
		if p.trial = (trial{}); seconds == 0 {
			seconds = t.likelySeconds
		}
		if t.purpose == learning {
			purse.owedSeconds += seconds - t.bestSeconds
		}
		seconds = min(seconds, t.bestSeconds)
	}
	if seconds > 0 {
		purse.batches = min(purse.batches+1, usualBatches)
		purse.usualSeconds += (seconds - purse.usualSeconds) / purse.batches
		purse.owedSeconds = max(-p.Explore*advanceBatches*purse.usualSeconds, purse.owedSeconds-float64(p.Explore*seconds))
	}
}
