package rollout

import (
	"cmp"
	"math"
)

// savedBatches bounds the savings, in batches' worth of earnings, so that a quiet
// week cannot be spent in one burst.
const savedBatches = 100

// A Budget bounds what exploring costs a job. Each batch earns a share of the time
// that it would have taken anyway, and one that explored pays what it took beyond
// that. The cost is known only afterwards, so the balance can go below zero; then
// nothing explores until it is earned back. The zero value has nothing to spend.
type Budget struct{ Balance, Paid, Usual float64 }

// Allows reports whether the job may explore now.
func (b *Budget) Allows(settings JobSettings) bool {
	return settings.Acting && (!settings.Budgeted() || settings.Explore > 0 && b.Balance > 0)
}

// Settle accounts for a batch. If its seconds are NaN it counts as a usual one, and
// exploring in it as a second such.
func (b *Budget) Settle(settings JobSettings, base *Baseline, seconds, rows float64, explored bool) {
	if math.IsNaN(seconds) {
		if seconds = cmp.Or(base.at(rows), 1); explored {
			seconds *= 2
		}
	}
	usual := base.at(rows)
	// A faster batch shows that the baseline is out of date, as after a slow start.
	if !explored || seconds < usual {
		base.add(seconds, rows, explored)
		usual = seconds
	}
	b.Paid, b.Usual = b.Paid+seconds-usual, b.Usual+usual
	if settings.Acting && settings.Budgeted() {
		earned := settings.Explore * usual
		b.Balance = min(b.Balance+earned, savedBatches*settings.Explore*base.Seconds) - (seconds - usual)
	}
}

// Forfeit charges a whole usual batch for one that explored and has not been reported.
// It returns what undoes that, should the report come after all.
func (b *Budget) Forfeit(settings JobSettings, base Baseline) (refund func()) {
	if !settings.Acting || !settings.Budgeted() {
		return func() {}
	}
	b.Paid, b.Balance = b.Paid+base.Seconds, b.Balance-base.Seconds
	return func() { b.Paid, b.Balance = b.Paid-base.Seconds, b.Balance+base.Seconds }
}

// Spent returns what exploring has been charged, as a share of the job's usual time.
func (b *Budget) Spent() float64 { return b.Paid / cmp.Or(b.Usual, 1) }
