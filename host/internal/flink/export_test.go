package flink

import (
	"context"
	"time"
)

// Driven gives the first cluster a clock and a deadline, and returns what polls it once.
func (all Clusters) Driven(host Host, now func() time.Time, deadline time.Duration) (poll func(context.Context)) {
	c := all[0]
	c.host, c.now, c.api.http.Timeout = host, now, deadline
	return func(ctx context.Context) {
		if c.survey(ctx) {
			c.pollJobs(ctx)
		}
	}
}
