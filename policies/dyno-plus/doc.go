// Package dynoplus places operators as DYNO does, by least expected time, but has no random
// cold start. It tries a placement when that could be faster and the job can afford it, and it
// keeps watch on each device's speed.
//
// Every product that feeds a sum is written float64(x*y), so that no processor fuses the two
// and the policy decides alike everywhere.
//
// # What it knows
//
// The host's model keeps old samples, so it is slow to see a change. This policy keeps its own
// estimates from the batches that ran, and uses the host's only for choices that it has not
// timed. Estimates go by operators' names and kinds, so they outlast a change of plan.
//
//   - For each operator on each device, and each transfer, it keeps a mean for each octave of
//     size, and draws a line through the nearest ones. Its uncertainty grows with noise, age
//     and distance from the sizes seen.
//   - For each device, it keeps one factor of speed. A cumulative sum test on the median error
//     finds a change. A large change takes two batches, so a single stall moves nothing.
//
// # Coarse times
//
// An engine may time only groups of operators, or only the batch, as Spark does. Such a plan
// gets a Bayesian regression of those sums instead, if it is small: up to about 30 operators
// on two devices, or 15 on three. Plans that differ only in what they allow share one.
//
//   - Each operator on each device, and each transfer, takes a fixed time and a time per row.
//     Their logarithms have a hierarchical prior, so one choice says something of its like.
//   - A warm-up that slows everything, and a slow first run of a choice, have terms of their
//     own, and so are not put down to whatever ran. Errors have long tails, for stalls.
//   - When the same test finds a change, earlier times still tell operators apart, but each
//     device's speed is learned again.
//
// In a larger plan, one time for several operators is shared out, mostly to those that have
// just moved.
//
// # When it explores
//
//   - One operator visits a device that has never run, which also prices the transfers.
//   - It tries the placement that is fastest with each time two deviations low, if that could
//     save 1% and repay its cost in 100 batches, and Explore has earned that cost. Half an
//     hour's earnings are advanced.
//   - With a regression, it finds the fastest placement for several draws from the posterior. It
//     tries the one whose expected lesson saves most over 400 batches, less its cost, if
//     Explore has earned that.
//   - It makes the cheapest visit to an unused device once Watch has earned the cost, and up to
//     six times sooner if that device has slowed. It repeats at once a visit that was much
//     faster than expected.
//
// # Limits
//
//   - A trial's cost is known only afterwards. Where batches take microseconds, one trial of a
//     very slow device can cost several percent of an hour. The first visit to a GPU is guessed
//     to cost 90 µs, so such a job may put it off for hours.
//   - A change in an unused device is seen at the next visit, often a minute or two later.
//   - With coarse times, a plan that is too large for a regression may keep a poor placement.
//     The host's model, which dyno uses, suits such a job better.
//   - A regression starts afresh when the plan's operators change, and reads neither the host's
//     model nor a GPU's clocks. It is slow to find the best choice for a size that is rare.
//   - Its periods are counted in batches, and suit about one a second. It ignores the limits on
//     latency and power.
package dynoplus
