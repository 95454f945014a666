package equilibriaplus

import "math"

// A level is the load that clocks are chosen for, as the logarithm of rows. It holds still
// through jitter, follows a trend within seconds, and a jump upward at once. Its fields are
// exported for Save.
type level struct {
	Held                  float64
	N, Mean, Last, Jitter float64
}

const (
	// Beyond the jitter, the mean must move this far to count, or one batch that far.
	leastMove, leastJump = 0.03, 0.12
)

// follow takes a batch's load, and reports whether the level has moved.
func (l *level) follow(load float64) (moved bool) {
	if l.N++; l.N == 1 || load > l.Held+leastJump+float64(4*l.Jitter) {
		l.Mean = load
	}
	if l.N > 1 {
		step := min(math.Abs(load-l.Last), leastJump+float64(2*l.Jitter))
		l.Jitter += (step - l.Jitter) / min(l.N, 30)
	}
	l.Last, l.Mean = load, l.Mean+(load-l.Mean)/3
	if moved = math.Abs(l.Mean-l.Held) > leastMove+l.Jitter; moved {
		l.Held = l.Mean
	}
	return moved
}
