// Package abi is the contract between the host and a policy: protobuf messages
// that are the same on every runtime. Policies in Go use package sdk instead.
//
// Within a major version, fields and operations are only added, and both sides
// ignore what they do not know. The code is generated without reflection, which
// keeps Wasm guests small.
package abi

import "strings"

// Hooks returns the operations that are decisions, in a fixed order.
func Hooks() []Op {
	return []Op{Op_OP_PLACE, Op_OP_CLOCK, Op_OP_TRAIN, Op_OP_SCALE, Op_OP_SCHEDULE}
}

// Name returns the operation as manifests and messages spell it: "place".
func (op Op) Name() string {
	return strings.ToLower(strings.TrimPrefix(op.String(), "OP_"))
}

// Exceeds reports whether a node's load is above a capacity, by more than the order in
// which it was added up could explain.
func Exceeds(load, capacity float64) bool { return load > capacity*(1+1e-9) }
