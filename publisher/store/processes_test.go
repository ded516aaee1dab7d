package store_test

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/publisher/store"
	"github.com/penguin/penguin/sampler/ramp"
)

const (
	childLocation = "PENGUIN_TEST_STORE"
	childName     = "PENGUIN_TEST_CHILD"
	childRounds   = 5
	childBatch    = 50
)

// child publishes under its own key and cause, so that its share can be told
// apart. A doomed one keeps writing until it is killed.
func child(location, name string) {
	ctx := context.Background()
	s := must(store.Open(location, store.WithInterval(50*time.Millisecond), store.WithStartTimeout(time.Minute)))
	plan := ramp.Plan{RaiseAfter: time.Nanosecond, RaiseRuns: 1}
	for i := range 40 {
		plan.Steps = append(plan.Steps, ramp.Step{Probability: float64(i+1) / 40})
	}
	m := s.Migration(plan)
	ok(m.Watch(publisher.Source{Experiment: "allocate", Version: "v1"}))
	r := result("v1", time.Now(), name)
	r.Outcome, r.Cause.Name = publisher.Phantom, name
	rounds := childRounds
	if strings.HasPrefix(name, "doomed") {
		rounds = 10_000
	}
	for range rounds {
		publish(m, childBatch, r)
		for try := 0; s.Flush(ctx) != nil; try++ {
			if try == 60 {
				panic("the store stays locked")
			}
		}
		fmt.Println("flushed")
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute) // twenty processes on a busy machine
	defer cancel()
	publish(m, 1, result("v1", time.Now()))
	ok(s.Close(ctx))
}

func TestTwentyProcessesGiveExactTotalsThoughSomeAreKilled(t *testing.T) {
	onBoth(t, func(t *testing.T, location string) {
		var children sync.WaitGroup
		for i := range 20 {
			children.Go(func() {
				doomed := i%4 == 0
				cmd := exec.CommandContext(t.Context(), os.Args[0])
				cmd.Env = append(os.Environ(), childLocation+"="+location, fmt.Sprint(childName, "=", map[bool]string{true: "doomed", false: "closed"}[doomed], i))
				var stderr strings.Builder
				cmd.Stderr = &stderr
				out := bufio.NewScanner(must(cmd.StdoutPipe()))
				ok(cmd.Start())
				for out.Scan() {
					if doomed {
						time.Sleep(time.Duration(i) * 300 * time.Microsecond) // into its next write
						_ = cmd.Process.Kill()
					}
				}
				if err := cmd.Wait(); (err != nil) != doomed {
					t.Errorf("process %d: %v\n%s", i, err, &stderr)
				}
			})
		}
		children.Wait()

		s := open(t, location)
		r := report(t, s, store.Query{})
		causes, trend := must(s.Totals(t.Context()))[0].Candidates[""].Windows[""].Causes, r.Trend.Sum()
		equal(t, "processes", len(r.Clusters), 20)
		equal(t, "results written by Close", r.Outcomes[publisher.Match], 15)
		sum := r.Outcomes[publisher.Match]
		for _, c := range r.Clusters {
			name := c.Findings[0].Pattern
			if strings.HasPrefix(name, "closed") {
				equal(t, name, c.Count, childRounds*childBatch)
			}
			equal(t, name+" in the totals", causes[name], c.Count)
			sum += c.Count
		}
		equal(t, "total", total(t, s), sum)
		equal(t, "in the trend", trend.Outcomes[publisher.Match]+trend.Outcomes[publisher.Phantom], sum)
		equal(t, "penguins in the trend", len(trend.Causes), 0)
		equal(t, "judged", r.Verdict.Runs.Judged(), sum)
		equal(t, "timed", r.ControlLatency.Count, sum)

		if n := len(r.Ramp.Changes); n < 2 || n != r.Ramp.State.Number {
			t.Errorf("%d changes led to step %d", n, r.Ramp.State.Number)
		}
		for i, c := range r.Ramp.Changes {
			equal(t, "step of a change", c.Number, i+1)
		}
		if !strings.HasPrefix(location, "postgres") {
			equal(t, "integrity", number(s, `SELECT integrity_check = 'ok' FROM pragma_integrity_check`), 1)
		}
	})
}
