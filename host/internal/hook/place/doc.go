// Package place is the place hook: it turns an engine's named plans into indexed
// requests with predicted times, checks placements, and teaches the cost model
// what ran.
//
// A report is refused whole if it has any of the following:
//
//   - a time that is NaN, negative or over a day, or a size that is negative or over 2⁵³;
//   - times that add up to more than 10,000 times its latency plus 10 s;
//   - an operator, device or edge that is not in the plan, or an operator twice or not at all;
//   - an empty group, an operator in two groups, or an operator with both a group and its own time.
package place
