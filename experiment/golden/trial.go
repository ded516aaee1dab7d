package golden

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/penguin/penguin/internal/casefile"
	"github.com/penguin/penguin/internal/journal"
	"github.com/penguin/penguin/internal/role"
)

// A trial is a run with a case's answers, or the reason why there can be none.
type trial struct {
	refusal *Result

	run      run
	ctx      context.Context
	cancel   context.CancelFunc
	ledger   *journal.Journal
	conclude func(*journal.Journal) Result
}

func refuse(err error) *trial { return &trial{refusal: &Result{Err: err}} }

// newTrial returns a trial whose result conclude gives.
func (p *replayer) newTrial(ctx context.Context, c *casefile.Case, r run, substitute []journal.Mode, conclude func(*journal.Journal) Result) *trial {
	calls, err := c.Ledger(p.codec)
	if err != nil {
		return refuse(err)
	}
	if p.runner.hangs >= maxHangs {
		return refuse(fmt.Errorf("it was not run, because %d cases were over budget", maxHangs))
	}
	t := &trial{run: r, conclude: conclude}
	ctx, t.cancel = context.WithCancel(ctx)
	t.ctx, t.ledger = journal.Replay(ctx, calls, casefile.MaxFileSize)
	if substitute != nil {
		t.ledger.Substitute(substitute...)
	}
	return t
}

// perform calls the user's code, in the run and in the rules, so it is for a [runner].
func (t *trial) perform() Result {
	if t.refusal != nil {
		return *t.refusal
	}
	var err error
	if role.Mark(t.ledger, func() { err = t.run.call(t.ctx) }); err != nil {
		return Result{Err: err}
	}
	return t.conclude(t.ledger)
}

// end returns the last word on a trial that has been performed, or given up on.
func (t *trial) end(result Result) Result {
	if t.refusal != nil {
		return *t.refusal
	}
	defer t.cancel()
	if ops := slices.Clone(t.ledger.Unanswered()); len(ops) > 0 { // whatever followed was an answer to our error
		slices.Sort(ops)
		result.Outcome = CannotReplay
		result.Err = fmt.Errorf("the code makes a read that the case has no answer for: %s", strings.Join(slices.Compact(ops), ", "))
	}
	return result
}
