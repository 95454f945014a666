// Package pcstream is the scheduler of Pc-Stream (Wu, Sun, Wang, Gao and Buyya). It partitions
// the tasks by simulated annealing, on as few nodes as its threshold allows. Then it migrates
// tasks off nodes that are forecast to pass the threshold, and partitions again only once too
// much traffic goes between nodes.
//
// New tasks are spread evenly until three in four have been measured. Tasks that lose their
// node go to the least used nodes. When the load falls it does nothing, since only a new
// partition gives up nodes, as in the paper. Among partitions that differ only in which of
// several equal nodes has which tasks, it takes the one that moves fewest.
//
// The paper gives no values for the settings. Alpha is its α, Beta its β, Overload its ϑ,
// Cooling its η, and MinBatch and MaxBatch its Nbr_min and Nbr_max.
//
// # The guard
//
// The paper does not weigh what a move costs, and Storm stops every task at both ends of one.
// Nodes that are filled to the threshold need another move for each slight rise in load, and are
// slow to work off its backlog. So these rules apply to running tasks, unless Horizon is 0:
//
//   - Moves must be able to repay their pause within Horizon, in fewer hops or shorter queues.
//     That test is waived for a node that is forecast to run out of CPU, or to be overloaded in
//     memory.
//   - An overload must last for Settle, once this policy has placed or moved a task.
//   - A partition or a migration leaves room for the CPU load to grow, halfway to what fills the
//     cluster and by at most Headroom. So it uses more nodes than the paper would.
//
// The guard is off if the engine reports neither its latency nor the time of a move, or says that
// a move takes none. With only the latency, it takes a move to last the paper's 10 s.
//
// # Departures from the paper
//
//   - Algorithm 1 accepts a lower Z with a probability above 1, and keeps no current solution.
//     This uses the Metropolis rule.
//   - Eq. 3 scores a move and not an assignment. So Z is β times the share of traffic within
//     nodes, plus 1 − β times the mean balance score.
//   - Balance counts only the active nodes, whose number is settled first, because Eq. 8 would
//     punish the idle nodes in the paper's own results.
//   - Eq. 7 is taken as a node's free share, which is what it computes.
//   - Eq. 12 and Algorithm 1 disagree on the neighbourhood. It is up to Eq. 12's size, and the
//     least once the mean change at a temperature is under δ.
//   - The paper has no rule for a neighbour. Here a task and a chain of its busiest partners go
//     to the less used of two nodes, and tasks may be exchanged.
//   - There are many tries at each temperature, within Effort, because one moves too few tasks.
//   - Eq. 5 binds the answer, but the search may pass a limit at a price. It could not
//     otherwise move on full nodes.
//   - If the tasks do not fit under the threshold, it rises in steps of 0.05, up to the
//     capacity.
//   - A partition is made for the highest forecast, or migrations would follow at once.
//   - The task with the best change in all nodes' traffic migrates, because Eq. 3 ties all
//     moves that add traffic. It goes to a node that stays under the threshold, and to an
//     active one if possible.
//   - A forecast within Margin of the threshold must last for Settle, and measurements are
//     distrusted for Settle after a move. Noise, or the backlog of a pause, would otherwise
//     move tasks.
//   - A new partition is taken only for a gain, or partitioning would never end where the best
//     is over the threshold too.
//
// # Limits
//
// The guard puts all latency down to hops, so it can allow a partition that never repays its pause.
// It does not reconsider one that it refused until more of the traffic goes between nodes.
//
// Packing is NP-hard and the work is bounded, so it can say that tasks do not fit when they do.
// Expect that from 98% full with 30 tasks or more. It prefers the fewest nodes even when more
// would cut less traffic. Effort bounds the search but not the decoding of a request, so a
// cluster with over about 20,000 rows of traffic needs a longer deadline in Wasm.
package pcstream
