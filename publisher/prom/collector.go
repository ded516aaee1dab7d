package prom

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/penguin/penguin/internal/label"
	"github.com/penguin/penguin/publisher"
)

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("penguin_"+name, help, append([]string{"experiment"}, labels...), nil)
}

var (
	info        = describe("experiment_info", "Always 1; names the candidate's version.", "version")
	results     = describe("results_total", "Sampled calls by outcome.", "candidate", "window", "outcome")
	causes      = describe("causes_total", "Results other than matches, by leading cause.", "candidate", "window", "cause")
	durations   = describe("duration_seconds", "How long each side of a sampled call took.", "candidate", "side")
	skips       = describe("skips_total", "Calls that ran only the control.", "reason")
	faults      = describe("faults_total", "Failures outside the candidate that were kept from the caller.", "part")
	dropped     = describe("dropped_total", "Results that a stalled publisher had no room for.")
	inFlight    = describe("in_flight", "Candidates running now, abandoned ones included.")
	probability = describe("sample_probability", "The sampler's current probability.")
	ruleHits    = describe("rule_hits_total", "How often a comparison rule applied.", "rule")
)

// Totals are what a Collector exports for one experiment.
type Totals = publisher.Totals

var bounds = publisher.HistogramBounds()

// A Collector exports the totals that it returns, one for each experiment. It
// is called at every scrape, and its error fails that scrape.
type Collector func() ([]Totals, error)

// Describe implements [prometheus.Collector].
func (Collector) Describe(ch chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{info, results, causes, durations, skips, faults, dropped, inFlight, probability, ruleHits} {
		ch <- desc
	}
}

// Collect implements [prometheus.Collector].
func (c Collector) Collect(ch chan<- prometheus.Metric) {
	all, err := c()
	if err != nil {
		ch <- prometheus.NewInvalidMetric(results, err)
		return
	}
	for _, t := range all {
		e := emitter{ch, label.Valid(t.Experiment)}
		e.value(info, prometheus.GaugeValue, 1, t.Version)
		e.stats(t.Stats)
		for name, candidate := range t.Candidates {
			e.candidate(name, candidate)
		}
	}
}

type emitter struct {
	ch         chan<- prometheus.Metric
	experiment string
}

func (e emitter) stats(s publisher.Stats) {
	for _, reason := range publisher.SkipReasons() {
		e.count(skips, s.Skips[reason], reason.String())
	}
	for _, part := range publisher.Faults() {
		e.count(faults, s.Faults[part], part.String())
	}
	e.count(dropped, s.Dropped)
	e.value(inFlight, prometheus.GaugeValue, float64(s.InFlight))
	e.value(probability, prometheus.GaugeValue, s.Probability)
	hits := map[string]uint64{}
	for _, usage := range s.Rules {
		hits[label.Bounded(hits, usage.Rule, label.MaxRules)] += usage.Hits
	}
	for rule, n := range hits {
		e.count(ruleHits, n, rule)
	}
}

func (e emitter) candidate(name string, c *publisher.CandidateTotals) {
	for window, counts := range c.Windows {
		for _, outcome := range publisher.Outcomes() {
			e.count(results, counts.Outcomes[outcome], name, window, outcome.String())
		}
		for cause, n := range counts.Causes {
			e.count(causes, n, name, window, cause)
		}
	}
	e.histogram(&c.ControlTime, name, "control")
	e.histogram(&c.CandidateTime, name, "candidate")
}

func (e emitter) count(desc *prometheus.Desc, n uint64, labels ...string) {
	e.value(desc, prometheus.CounterValue, float64(n), labels...)
}

func (e emitter) value(desc *prometheus.Desc, kind prometheus.ValueType, v float64, labels ...string) {
	e.ch <- prometheus.MustNewConstMetric(desc, kind, v, e.labels(labels)...)
}

func (e emitter) histogram(h *publisher.Histogram, labels ...string) {
	cumulative := make(map[float64]uint64, len(bounds))
	var count uint64
	for i, n := range h.Buckets {
		count += n
		if i < len(bounds) {
			cumulative[bounds[i].Seconds()] = count
		}
	}
	e.ch <- prometheus.MustNewConstHistogram(durations, count, h.Seconds, cumulative, e.labels(labels)...)
}

// labels makes every value valid, which is what keeps the Must functions from panicking.
func (e emitter) labels(values []string) []string {
	all := append(make([]string, 0, 1+len(values)), e.experiment)
	for _, v := range values {
		all = append(all, label.Valid(v))
	}
	return all
}
