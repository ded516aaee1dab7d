package store

import (
	"context"
	"fmt"
	"time"

	"github.com/penguin/penguin/sampler/ramp"
)

// lastResults is how long jobs may go on publishing for a retired experiment without reviving it.
const lastResults = time.Hour

// Retire marks an experiment as finished and turns its ramp off. Its reports
// stay, and its silence is no alert. Raising the ramp revives it, as does a
// result that is written more than an hour later.
func (s *Store) Retire(ctx context.Context, experiment string) error {
	return s.change(ctx, experiment, func(t *transaction, name string, c *control) error {
		c.Retired = time.Now().UTC()
		if c.Plan == nil {
			return nil
		}
		change, err := c.Plan.Apply(&c.State, ramp.Off(), "retired", c.Retired)
		t.record(name, change)
		return err
	})
}

// Delete removes all that is kept of a retired experiment. A job that still
// runs it starts it anew, with the ramp at its first step.
func (s *Store) Delete(ctx context.Context, experiment string) error {
	return s.change(ctx, experiment, func(t *transaction, name string, c *control) error {
		if c.Retired.IsZero() {
			return fmt.Errorf("%q is not retired; retire it first, and delete it once no job runs it", name)
		}
		_ = t.exec(`DELETE FROM penguin_records WHERE experiment = $1`, name)
		return t.exec(`DELETE FROM penguin_experiments WHERE name = $1`, name)
	})
}
