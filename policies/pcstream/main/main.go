// Command main builds pcstream as a policy of its own.
package main

import (
	"github.com/phost-project/phost/policies/pcstream"
	"github.com/phost-project/phost/sdk"
)

func init() { sdk.Register[pcstream.Policy]("pcstream") }
func main() { sdk.Serve() }
