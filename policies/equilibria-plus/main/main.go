// Command main builds equilibria-plus as a policy of its own.
package main

import (
	equilibriaplus "github.com/phost-project/phost/policies/equilibria-plus"
	"github.com/phost-project/phost/sdk"
)

func init() { sdk.Register[equilibriaplus.Policy]("equilibria-plus") }
func main() { sdk.Serve() }
