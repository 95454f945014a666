// Package dynoplus is where dyno-plus grows. For now it decides as dyno does.
package dynoplus

import "github.com/phost-project/phost/policies/dyno"

// Policy is dyno-plus.
type Policy = dyno.Policy
