package prom

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/internal/selection"
	"github.com/penguin/penguin/internal/totals"
	"github.com/penguin/penguin/publisher/store"
)

// patience bounds a scrape, and each push, so that no job hangs on its metrics.
const patience = 10 * time.Second

// failingPatience bounds reading a store that has just failed a write.
const failingPatience = time.Second

const storeLabel = "store"

type storeDescriptions struct {
	*descriptions
	created, lastRun, retired, rampStep, rampLowered *prometheus.Desc
}

func describeStore(common ...string) storeDescriptions {
	d := describe("penguin_store_", common...)
	return storeDescriptions{
		descriptions: d,
		created:      d.add("created_timestamp_seconds", "When the totals were zero."),
		lastRun:      d.add("last_run_timestamp_seconds", "When a job last reported, even if it sampled nothing."),
		retired:      d.add("retired", "1 once the experiment is retired."),
		rampStep:     d.add("ramp_step", "The ramp's step, from 1; 0 is off."),
		rampLowered:  d.add("ramp_lowered", "1 from when a guard lowers the ramp until a person moves it."),
	}
}

var (
	stored = describeStore("experiment", storeLabel)
	pushed = describeStore("experiment") // the Pushgateway adds the group's label
)

// An Exporter exports a store's running totals, which cover every process
// that has written to it. Register it to be scraped, or call [Exporter.Push]
// or [Exporter.WriteTextfile] when a job ends.
type Exporter struct {
	store       *store.Store
	experiments []string
}

// FromStore returns an Exporter for the named experiments, or for all. A name
// that the store lacks fails the export.
func FromStore(s *store.Store, experiments ...string) *Exporter {
	return &Exporter{s, slices.Clone(experiments)}
}

// Describe implements [prometheus.Collector].
func (*Exporter) Describe(ch chan<- *prometheus.Desc) { stored.Describe(ch) }

// Collect implements [prometheus.Collector]. A store that cannot be read fails
// the scrape, rather than look like one without results.
func (x *Exporter) Collect(ch chan<- prometheus.Metric) {
	all, err := x.read(context.Background())
	if err != nil {
		ch <- prometheus.NewInvalidMetric(stored.results, err)
	}
	snapshot{stored, all}.Collect(ch)
}

type storedExperiment struct {
	store.Experiment
	totals *totals.Totals
}

// id is the same wherever these totals are exported, and differs for another
// store's. That is how the rules know which series to add and which are copies.
func (e storedExperiment) id() string {
	return compare.Fingerprint(storeLabel, strconv.FormatInt(e.Created.UnixNano(), 10), e.Name)
}

func (x *Exporter) read(ctx context.Context) ([]storedExperiment, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	experiments, err := selection.Experiments(ctx, x.store, x.experiments)
	if err != nil {
		return nil, fmt.Errorf("prom: %w", err)
	}
	running, err := totals.OfStore(ctx, x.store)
	if err != nil {
		return nil, fmt.Errorf("prom: %w", err)
	}
	var all []storedExperiment
	for _, e := range experiments {
		if i := slices.IndexFunc(running, func(t totals.Totals) bool { return t.Experiment == e.Name }); i >= 0 {
			all = append(all, storedExperiment{e, &running[i]})
		}
	}
	return all, nil
}

// A snapshot collects what has already been read.
type snapshot struct {
	storeDescriptions
	experiments []storedExperiment
}

func (s snapshot) Collect(ch chan<- prometheus.Metric) {
	for _, x := range s.experiments {
		e := emitter{s.descriptions, ch, []string{x.Name, x.id()}[:len(s.common)]}
		e.totals(x.totals)
		e.gauge(s.created, float64(x.Created.Unix()))
		e.gauge(s.lastRun, float64(x.LastRun.Unix()))
		e.gauge(s.retired, oneIf(!x.Retired.IsZero()))
		if x.Ramp != nil {
			e.gauge(s.rampStep, float64(x.Ramp.Number))
			e.gauge(s.rampLowered, oneIf(selection.Lowered(x.Experiment)))
		}
	}
}

func oneIf(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}
