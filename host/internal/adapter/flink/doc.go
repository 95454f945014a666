// Package flink makes a Flink cluster an [autoscale.Target], through its REST API and with no change to
// its jobs. It only translates: it reads how each job fares, and sends the bounds that it is given.
//
// # Names
//
// An operator is one vertex, and goes by the vertex's name without SQL's serial numbers. A name of
// over 60 bytes loses "default_catalog.default_database.", and is then cut. If two operators share
// a name, each gets the start of its Flink id.
//
// # Where each figure comes from
//
//   - Rates, busy time and back pressure are differences of each task's counters, over the task's
//     own accumulated time. If any task lacks one, the figure is unknown for its vertex.
//   - The busiest task's figure is the mean busy time, times how much harder that task has worked
//     over about 20 s. So a hot key that moves from task to task is no skew.
//   - Throughput is what the sources read, before any filter that is chained to them.
//   - Without Kafka, the backlog is pendingRecords. It is unknown if sources without that figure
//     bring over 1% of the input.
//   - Partitions come from a source's Kafka metrics, and key groups from a keyed vertex's maximum
//     parallelism.
//
// # With Kafka
//
// The backlog is each partition's end offset, less the source's currentOffset, and the offered rate
// is the growth of the end offsets. If other sources have a backlog or bring over 1% of the input,
// the host works the rate out from the whole backlog instead.
//
// The end offsets are read just before Flink is asked to refresh its metrics, and metrics that are
// older are allowed for. Offsets are scaled by the share of them that have held a record, which
// leaves out transaction markers and compacted gaps. An open transaction is no backlog, unless the
// source reads uncommitted records. Nor are a partition's last ten offsets while its source is
// mostly idle. A partition that has delivered nothing yet counts from where it was last read, or
// else from its end when it was first seen.
//
// # Special vertices
//
//   - One that has a lower bound in Flink never gets fewer tasks, even under a lower
//     max_parallelism.
//   - One that has finished is in no load.
//   - A source of which some tasks have finished counts as having a partition for each task that
//     still runs, and Kafka's offsets are not used for it.
//   - On Flink 1.18, 1.19.0, 1.19.1 and 1.20.0, which understate busy time, every vertex is treated
//     as asynchronous.
//
// # Requests
//
// Each poll makes four requests, three more for each job, and one for about every 20 tasks or 30
// Kafka partitions. Polling more often than metrics.fetcher.update-interval gains nothing. A job's
// bounds are read again just before new ones are sent, and nothing is sent if someone has changed
// them.
package flink
