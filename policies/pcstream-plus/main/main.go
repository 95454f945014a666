// Command main builds pcstream-plus as a policy of its own.
package main

import (
	pcstreamplus "github.com/phost-project/phost/policies/pcstream-plus"
	"github.com/phost-project/phost/sdk"
)

func init() { sdk.Register[pcstreamplus.Policy]("pcstream-plus") }
func main() { sdk.Serve() }
