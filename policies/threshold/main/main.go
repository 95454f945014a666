// Command main builds threshold as a policy of its own.
package main

import (
	"github.com/phost-project/phost/policies/threshold"
	"github.com/phost-project/phost/sdk"
)

func init() { sdk.Register[threshold.Policy]("threshold") }
func main() { sdk.Serve() }
