package plugins

import (
	"fmt"
	"math"
	"time"
)

// The words that every runtime uses for the same fault.

var errClosed = &Fault{Kind: Exit, Cause: "was made after the policy was closed"}

func ranPast(deadline time.Duration) string {
	return fmt.Sprintf("ran past its %s deadline", formatDeadline(deadline))
}

func requestTooLarge(size int) *Fault {
	return malformedf("could not be sent a request of %s: the limit is %s", formatBytes(int64(size)), formatBytes(maxMessageBytes))
}

func tooLarge(what string, size int) *Fault {
	return malformedf("gave a %s of %s: the limit is %s", what, formatBytes(int64(size)), formatBytes(maxMessageBytes))
}

func wrongVersion(got, want string) error {
	return fmt.Errorf("built for ABI version %s, but this phost speaks version %s; rebuild it with this phost's SDK", got, want)
}

func malformedf(format string, args ...any) *Fault {
	return &Fault{Kind: Malformed, Cause: fmt.Sprintf(format, args...)}
}

func formatDeadline(d time.Duration) string {
	if d >= time.Second {
		return fmt.Sprintf("%g s", d.Seconds())
	}
	return fmt.Sprintf("%g ms", float64(d)/float64(time.Millisecond))
}

// formatBytes rounds up, so that a size just over a limit does not read as equal.
func formatBytes(n int64) string {
	if n < 1<<20 {
		return fmt.Sprintf("%d KiB", (n+1023)>>10)
	}
	return fmt.Sprintf("%g MiB", math.Ceil(float64(n)/(1<<20)*10)/10)
}
