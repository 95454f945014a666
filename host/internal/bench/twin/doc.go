// Package twin turns the record of a job that asked the scale hook into a topology for the
// simulated cluster, and a trace of the rate that was offered to it.
//
// # What is fitted
//
//   - The stages, their bounds, partitions, key groups and slot groups are those of the job's last
//     request. A bound is the widest that any request had, since bans and free slots come and go.
//   - A tuple's cost is the stage's busy time over its input. Two figures are fitted with the costs, by
//     least squares on their logarithms: how cost grows with parallelism, and how much higher it is just
//     after a restart. What the record cannot show stays as in the default cluster.
//   - A stage whose busiest task works over 15% more than its pieces explain is given a hot key. One
//     that held the job back while it had time to spare is given a hot key that moves on.
//   - The pause is the median of those reported. The rest of the time from a decision to the first
//     report after it, less one poll, is the engine's delay.
//   - The rate is the engine's own, if it gave one. Otherwise it is what the job took in, plus the growth
//     of its backlog. Kafka's backlog is stale, so while such a job is behind, the rate is a mean over a
//     minute or more. A gap in the record gets the mean of the rates on either side.
//
// The starting parallelism is that of the first report. Names are cut to 100 bytes, and bounds to
// 256. A stage with no busy time costs nothing, and keeps its parallelism. The limits, the
// cool-down, the poll and the steps of forecasts and trainings are those that the job ran under.
// The metrics are Kafka's if the job's sources have partitions and it reported no offered rate.
//
// # Known errors
//
// Busy time may be spent waiting, so the twin has cores for every task, and it misses a machine that
// is full unless the job has run into that. It has no windows, no pause that grows with state, and no
// stages that must keep one parallelism between them. Busy time
// understates the cost of an asynchronous stage. A job that was only observed shows nothing of other
// parallelisms, or of its pauses.
package twin
