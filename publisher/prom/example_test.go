package prom_test

import (
	"context"
	"fmt"
	"log"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/publisher/prom"
)

func ExampleNew() {
	registry, mux := prometheus.NewRegistry(), http.NewServeMux()
	metrics, err := prom.New(registry) // pass it to experiment.WithPublisher
	if err != nil {
		log.Fatal(err)
	}
	mux.Handle("/metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))

	_ = metrics.Publish(context.Background(), publisher.Result{Experiment: "allocate", Outcome: publisher.Match})
	families, _ := registry.Gather()
	for _, family := range families {
		fmt.Println(family.GetName())
	}
	// Output:
	// penguin_causes_total
	// penguin_dropped_total
	// penguin_duration_seconds
	// penguin_experiment_info
	// penguin_faults_total
	// penguin_in_flight
	// penguin_results_total
	// penguin_sample_probability
	// penguin_skips_total
}
