// Command main builds extratree as a policy of its own.
package main

import (
	"github.com/phost-project/phost/policies/extratree"
	"github.com/phost-project/phost/sdk"
)

func init() { sdk.Register[extratree.Policy]("extratree") }
func main() { sdk.Serve() }
