package engine

// The go-plugin handshake of `phost plugin`. The engine sets the environment
// variable CookieKey to CookieValue, and phost announces ProtocolVersion. The value
// differs from a policy's, so that neither can be started as the other.
const (
	CookieKey       = "PHOST_PLUGIN"
	CookieValue     = "engine"
	ProtocolVersion = 1
)
