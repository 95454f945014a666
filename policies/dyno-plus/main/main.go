// Command main builds dyno-plus as a policy of its own.
package main

import (
	dynoplus "github.com/phost-project/phost/policies/dyno-plus"
	"github.com/phost-project/phost/sdk"
)

func init() { sdk.Register[dynoplus.Policy]("dyno-plus") }
func main() { sdk.Serve() }
