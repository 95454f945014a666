// Package pcstreamplus is a scheduler that improves on Pc-Stream's. It partitions by multilevel
// annealing, plans for the highest load that it remembers, and moves only when that repays the pause.
//
// It aims at latency, and not at few nodes. Unmeasured tasks fill the largest nodes at
// TasksPerCore, with a like part of every operator on each, which costs no pause. It never asks
// for more moves than the host allows.
//
// # When it moves
//
// It takes a move to restart every task of the nodes at both ends, as in Storm. If a share s of
// the results passes through those tasks, a pause of T seconds costs sT²/2 in delay, and more the
// busier the nodes are. A plan is followed only if it saves more than that at the forecast load,
// within as long as the tasks have run, or at least MinHorizon and at most Horizon.
//
// It makes room without that test if a node has no CPU left after Settle or is short of memory,
// or if shorter overloads have already cost as much as a pause would.
//
// # The objective
//
// It minimises the sum of these, with no node above Overload:
//
//   - The share of tuples that change nodes, weighted by Beta.
//   - Latency, weighted by 1 − Beta. Each operator's input counts as one hop, and the wait for
//     a core follows M/M/1 or M/M/2. No engine says what a hop takes, so half of the latency
//     that is not CPU time is put down to hops, at most 1 ms each.
//   - A small toll on each task that moves, for the wait of its own tuples.
//
// With Beta and Overload at 1, it is a plain graph partitioner.
//
// # The search
//
//  1. Each task joins the neighbouring cluster with which it has most traffic for its size,
//     level after level.
//  2. The coarsest graph is assigned to nodes.
//  3. Each level is refined by annealing. A node may pass its limit at a rising price, so that
//     full nodes can still trade.
//  4. This repeats until the effort is spent. If nothing fits, package pcstream packs the
//     tasks.
//
// # Limits
//
//   - A first spike finds it unprepared, and on a rising load each step of growth costs a
//     pause.
//   - FirstEffort suits phost decide, whose deadline is 30 s. In Wasm under the default 50 ms,
//     a first partition of over about 25 measured tasks needs a longer deadline or a lower
//     FirstEffort.
//   - Running tasks get only Effort, and start from where they are, so thousands of them
//     improve only a little at each search.
//   - It does not count the tuples that a restart loses, which Storm sends again only after
//     their timeout. On an engine that stops only the moved task, it moves too seldom.
package pcstreamplus
