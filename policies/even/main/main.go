// Command main builds even as a policy of its own.
package main

import (
	"github.com/phost-project/phost/policies/even"
	"github.com/phost-project/phost/sdk"
)

func init() { sdk.Register[even.Policy]("even") }
func main() { sdk.Serve() }
