// Command main builds fixed as a policy of its own.
package main

import (
	"github.com/phost-project/phost/policies/fixed"
	"github.com/phost-project/phost/sdk"
)

func init() { sdk.Register[fixed.Policy]("fixed") }
func main() { sdk.Serve() }
