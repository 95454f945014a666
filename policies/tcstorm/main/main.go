// Command main builds tcstorm as a policy of its own.
package main

import (
	"github.com/phost-project/phost/policies/tcstorm"
	"github.com/phost-project/phost/sdk"
)

func init() { sdk.Register[tcstorm.Policy]("tcstorm") }
func main() { sdk.Serve() }
