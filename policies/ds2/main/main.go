// Command main builds ds2 as a policy of its own.
package main

import (
	"github.com/phost-project/phost/policies/ds2"
	"github.com/phost-project/phost/sdk"
)

func init() { sdk.Register[ds2.Policy]("ds2") }
func main() { sdk.Serve() }
