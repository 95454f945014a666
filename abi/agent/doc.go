// Package agent holds what `phost agent` and a server say to each other about a
// worker's cards.
package agent
