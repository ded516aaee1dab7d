package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/experiment"
	"github.com/penguin/penguin/experiment/ledger/ledgersql"
	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/publisher/store"
	"github.com/penguin/penguin/sampler"
	"github.com/penguin/penguin/sampler/ramp"
)

const longestStory = 40 // runs

// The plan is shorter and more lenient than the default, to fit in seconds.
var storyPlan = ramp.Plan{
	Steps: ramp.Steps(sampler.Window{}, 1.0/10, 1.0/5, 1.0/3, 1.0/2, 1),
	Ready: ramp.Criteria{Limit: 0.005},
}

// tellStory plays a whole migration: runs of the job, and between them a team
// that reads the store's report, mends the worst cause, and raises the ramp
// whenever the count of penguins has fallen.
func tellStory(ctx context.Context, c config, db *ledgersql.DB, out io.Writer) (err error) {
	st, err := store.Open(c.store)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, st.Close(ctx)) }()
	if _, err := st.Ramp(ctx, experimentName); err == nil {
		return fmt.Errorf("%v already holds this migration; give -store a new place", st)
	}

	const row = "%3v  %-7v  %11v  %8v  %8v  %-19v  %v\n"
	fmt.Fprintf(out, row, "RUN", "VERSION", "PROBABILITY", "COMPARED", "PENGUINS", "VERDICT", "THEN")
	left, version, step := firstDraft, 1, storyPlan.Steps[0]
	var before uint64
	for run := 1; run <= longestStory; run++ {
		stats, err := job{db: db, bugs: left}.runUntilReview(ctx, c, run, fmt.Sprint("v", version))
		if err != nil {
			return err
		}
		report, err := st.Report(ctx, store.Query{Experiment: experimentName})
		if err != nil {
			return err
		}
		mended := left.mendLeading(report.Report)
		verdict := strings.ReplaceAll(string(report.Verdict.Status), "_", " ")
		fmt.Fprintf(out, row, run, report.Version, step, stats.Sampled(), penguins(stats), verdict, mended)
		if mended != "" {
			version++
		} else if report.Verdict.Status == ramp.Ready && step.Probability == 1 {
			_, err := fmt.Fprintf(out, "\n%v\n", report.Verdict)
			return err
		}
		// The ramp may have stepped down by itself, on a panic or a high rate.
		step = report.Ramp.State.Step
		fell := penguins(stats) == 0 || penguins(stats) < before
		if before = penguins(stats); step.Probability == 0 || fell && step.Probability < 1 {
			change, err := st.MoveRamp(ctx, experimentName, ramp.Up(), fmt.Sprintf("ready to try v%d more widely", version))
			if err != nil {
				return err
			}
			step = change.To
		}
	}
	return fmt.Errorf("not ready after %d runs; give each more -orders", longestStory)
}

// runUntilReview runs the job once, or once a minute for c.minutes. A panic
// brings the review forward.
func (j job) runUntilReview(ctx context.Context, c config, review int, version string) (total publisher.Stats, err error) {
	for i := 0; i < max(c.minutes, 1) && total.Outcomes[publisher.Panic] == 0; i++ {
		j.orders = generateOrders(c.orders, uint64(review+i*longestStory))
		stats, err := j.runFromCron(ctx, c.store, version)
		if err != nil {
			return total, err
		}
		if total = total.Plus(stats); c.minutes > 0 {
			select {
			case <-time.After(time.Until(time.Now().Truncate(time.Minute).Add(time.Minute))):
			case <-ctx.Done():
				return total, ctx.Err()
			}
		}
	}
	return total, nil
}

// runFromCron is all that a short-lived job needs to take part in a migration.
func (j job) runFromCron(ctx context.Context, location, version string) (stats publisher.Stats, err error) {
	st, err := store.Open(location, store.WithStartTimeout(5*time.Second))
	if err != nil {
		return stats, err
	}
	migration := st.Migration(storyPlan)
	_, stats, err = j.run(ctx,
		experiment.WithVersion(version),
		experiment.WithSampler(migration),
		experiment.WithPublisher(migration),
		experiment.WithRules(compare.PhantomsFrom(migration)),
	)
	return stats, errors.Join(err, st.Close(ctx))
}

// mendLeading fixes the bug behind a panic, or else behind the report's first cause, and says which.
func (b *bugs) mendLeading(report publisher.Report) string {
	byCause := map[string]*bool{
		"rounding":              &b.rounding,
		compare.OrderCause.Name: &b.ordering,
		compare.CallsCause.Name: &b.idleUpdate,
		compare.ErrorCause.Name: &b.unknownSKU,
		compare.PanicCause.Name: &b.emptyOrder,
	}
	var causes []compare.Cause
	if report.Outcomes[publisher.Panic] > 0 {
		causes = append(causes, compare.PanicCause)
	}
	for _, cluster := range report.Clusters {
		causes = append(causes, cluster.Findings[0].Cause)
	}
	for _, cause := range causes {
		if bug := byCause[cause.Name]; bug != nil && *bug {
			*bug = false
			return fmt.Sprintf("mend %s %s", cause.Emoji, cause.Name)
		}
	}
	slow := tenantName(largeTenant)
	if b.catalogue && slices.ContainsFunc(report.SlowKeys, func(k publisher.SlowKey) bool { return k.Key == slow }) {
		b.catalogue = false
		return "mend the slow " + slow
	}
	return ""
}
