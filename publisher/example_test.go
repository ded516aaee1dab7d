package publisher_test

import (
	"context"
	"fmt"
	"log"

	"go.uber.org/zap"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/mask"
	"github.com/penguin/penguin/publisher"
)

type invoice struct {
	Net, Total int
	Email      string
}

// judged stands in for an experiment.
func judged(control, candidate invoice) publisher.Result {
	masker, err := mask.New()
	if err != nil {
		log.Fatal(err)
	}
	r := publisher.Result{Experiment: "invoice"}
	r.Describe(compare.Values(control, candidate), masker)
	return r
}

func ExampleFunc() {
	penguins := publisher.Func(func(_ context.Context, r publisher.Result) error {
		if r.Outcome.Penguin() {
			fmt.Println(r.Experiment, r.Outcome, r.Differences)
		}
		return nil
	})
	_ = penguins.Publish(context.Background(), judged(invoice{Total: 110}, invoice{Total: 111}))
	// Output: invoice mismatch [🐧 Total: 110 → 111]
}

func ExampleZap() {
	logs := publisher.Zap(zap.NewExample())
	_ = logs.Publish(context.Background(), judged(invoice{Total: 110}, invoice{Total: 110}))
	// Output: {"level":"debug","msg":"✅ invoice: match","experiment":"invoice","outcome":"match","control_time":"0s","candidate_time":"0s"}
}

func ExampleSummary() {
	summary := publisher.NewSummary()
	for range 40 {
		_ = summary.Publish(context.Background(), judged(invoice{Net: 100, Total: 110}, invoice{Net: 101, Total: 111}))
	}
	for _, report := range summary.Reports() {
		for _, cluster := range report.Clusters {
			fmt.Println(cluster.Count, cluster.Fixes, cluster.Findings)
		}
	}
	// Output: 40 40 [🐧 value at Net 🐧 value at Total]
}
