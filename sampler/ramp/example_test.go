package ramp_test

import (
	"fmt"
	"time"

	"github.com/penguin/penguin/sampler"
	"github.com/penguin/penguin/sampler/ramp"
)

func ExamplePlan() {
	office, _ := sampler.ParseWindow("Mon-Fri 09:00-17:00 UTC")
	plan := ramp.Plan{
		Steps:      append(ramp.Steps(office, 0.001, 0.01, 0.1, 0.5), ramp.Step{Probability: 0.5}, ramp.Step{Probability: 1}),
		RaiseAfter: 24 * time.Hour,
		Ready:      ramp.Criteria{Limit: 0.001, Windows: []ramp.WindowNeed{{Name: "night", Days: 3}}},
	}
	fmt.Println(plan.Steps[3], "then", plan.Steps[4])
	// Output: 1/2 Mon-Fri 09:00-17:00 UTC then 1/2
}
