// Package policy loads policies and keeps them running. A [Policy] is code with its settings,
// and an [Instance] is one running copy of it. A [Runner] keeps an instance answering one hook
// for one job or GPU, whatever the instance does. [SwapAll] gives runners other policies while they work.
//
// # Restarts
//
// After a fault, a new instance starts at once the first time, and then after 1 s, 2 s, 4 s and so
// on, up to 5 minutes of stream time. A minute without a fault resets the wait.
//
// # Swaps
//
// The new policy is loaded and configured. A trial instance gets the old one's saved state and the
// latest request, and is then discarded. Between two decisions, the state is saved again and loaded
// into a fresh instance, which takes over and is on probation for 20 decisions. A policy whose load
// returns an error starts without the state.
//
// Under --watch, a file must keep its hooks, a Wasm module cannot be replaced by a program, and a
// sha256 setting refuses every swap. A new version of a shadow is swapped in by the same steps, and
// a run's summary compares all its versions as one.
package policy
