// Package pcstreamplus is where pcstream-plus grows. For now it decides as pcstream does.
package pcstreamplus

import "github.com/phost-project/phost/policies/pcstream"

// Policy is pcstream-plus.
type Policy = pcstream.Policy
