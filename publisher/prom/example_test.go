package prom_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	_ "modernc.org/sqlite"

	"github.com/penguin/penguin/experiment"
	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/publisher/prom"
	"github.com/penguin/penguin/publisher/store"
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

func ExampleExporter_Push() {
	ctx := context.Background()
	s, err := store.Open("penguin.db")
	if err != nil {
		log.Fatal(err)
	}
	e, err := experiment.New("allocate", experiment.WithPublisher(s))
	if err != nil {
		log.Fatal(err)
	}

	// The job's work goes here.

	err = errors.Join(
		e.Close(ctx),
		prom.FromStore(s).Push(ctx, os.Getenv("PUSHGATEWAY")),
		s.Close(ctx),
	)
	if err != nil {
		log.Print(err) // the job itself has succeeded
	}
}

func ExampleExporter_WriteTextfile() {
	ctx := context.Background()
	dir, _ := os.MkdirTemp("", "penguin")
	defer os.RemoveAll(dir)
	file := filepath.Join(dir, "penguin.prom")

	for range 3 { // runs of a cron job
		s, err := store.Open(filepath.Join(dir, "penguin.db"))
		if err != nil {
			log.Fatal(err)
		}
		_ = s.Publish(ctx, publisher.Result{Experiment: "allocate", Outcome: publisher.Match})
		if err := errors.Join(prom.FromStore(s).WriteTextfile(ctx, file), s.Close(ctx)); err != nil {
			log.Fatal(err)
		}
	}

	text, _ := os.ReadFile(file)
	for line := range strings.Lines(string(text)) {
		if strings.Contains(line, `outcome="match"`) {
			fmt.Print("matches: ", line[strings.LastIndex(line, " ")+1:])
		}
	}
	// Output: matches: 3
}
