// Package scalemodel learns, from a running job's reports, the highest rate that each of its
// operators keeps up with at each parallelism. That is the product of two things: the rate that
// saturates the operator, and the share of it at which the job keeps its latency limit.
//
// The saturating rate is throughput over the busy time of the busiest task, with a scaling law
// between and beyond the parallelisms that have run. It is a weighted mean and not the paper's
// forest, because it must follow a change at once. The share comes from trees, which learn the
// job's latency from the utilisation of its tightest operator. A capacity is extrapolated
// unless the operator has run at nine tenths of it, at that parallelism or on both sides of it.
// It is 0 if no load has kept the limit.
//
//   - Nothing is learned from an idle job, or during warm-up. Warm-up ends when throughput for
//     each unit of busy time is steady, or after five minutes. The paper watches latency
//     instead, which never settles under saturation.
//   - A job that is catching up or saturated teaches saturating rates, but no latency.
//   - With a hot key, the gap between the busiest task and the mean is work that more tasks do
//     not divide.
//   - Tasks take whole partitions or key groups, so the rate rises only when the fullest gets fewer.
//   - A parallelism that has run only briefly, or long ago, counts for little beside the one that ran
//     last. That more tasks gained nothing is believed for about a quarter of an hour.
//   - An asynchronous operator teaches only while it is saturated.
//   - A source that holds the job back without looking busy teaches the busy time at which it
//     saturates. That wears off over about a week.
//   - A change in speed by a factor of 1.25 is carried to the other parallelisms.
//
// Operators are known by name. The model keeps 32 parallelisms for each, and 20 bands of
// utilisation, each for a day after it was last seen.
package scalemodel
