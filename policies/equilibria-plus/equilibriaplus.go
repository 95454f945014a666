// Package equilibriaplus is where equilibria-plus grows. For now it decides as equilibria does.
package equilibriaplus

import "github.com/phost-project/phost/policies/equilibria"

// Policy is equilibria-plus.
type Policy = equilibria.Policy
