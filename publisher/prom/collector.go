package prom

import (
	"slices"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/penguin/penguin/internal/label"
	"github.com/penguin/penguin/internal/totals"
	"github.com/penguin/penguin/publisher"
)

// descriptions are the metrics that a process and a store both have.
type descriptions struct {
	prefix string
	common []string // labels
	all    []*prometheus.Desc

	info, results, causes, durations, skips, faults, dropped, probability, ruleHits *prometheus.Desc
}

func describe(prefix string, common ...string) *descriptions {
	d := &descriptions{prefix: prefix, common: common}
	d.info = d.add("experiment_info", "Always 1; names the candidate's version.", "version")
	d.results = d.add("results_total", "Sampled calls by outcome.", "candidate", "window", "outcome")
	d.causes = d.add("causes_total", "Results other than matches, by leading cause.", "candidate", "window", "cause")
	d.durations = d.add("duration_seconds", "How long each side of a sampled call took.", "candidate", "side")
	d.skips = d.add("skips_total", "Calls that ran only the control.", "reason")
	d.faults = d.add("faults_total", "Failures outside the candidate that were kept from the caller.", "part")
	d.dropped = d.add("dropped_total", "Results that a stalled publisher had no room for.")
	d.probability = d.add("sample_probability", "The sampler's current probability.")
	d.ruleHits = d.add("rule_hits_total", "How often a comparison rule applied.", "rule")
	return d
}

func (d *descriptions) add(name, help string, labels ...string) *prometheus.Desc {
	desc := prometheus.NewDesc(d.prefix+name, help, slices.Concat(d.common, labels), nil)
	d.all = append(d.all, desc)
	return desc
}

func (d *descriptions) Describe(ch chan<- *prometheus.Desc) {
	for _, desc := range d.all {
		ch <- desc
	}
}

var bounds = totals.Bounds()

// An emitter sends one experiment's series.
type emitter struct {
	*descriptions
	ch     chan<- prometheus.Metric
	values []string // of the common labels
}

func (e emitter) totals(t *totals.Totals) {
	e.gauge(e.info, 1, t.Version)
	e.stats(t.Stats)
	for name, candidate := range t.Candidates {
		e.candidate(name, candidate)
	}
}

func (e emitter) stats(s publisher.Stats) {
	for _, reason := range publisher.SkipReasons() {
		e.count(e.skips, s.Skips[reason], reason.String())
	}
	for _, part := range publisher.Faults() {
		e.count(e.faults, s.Faults[part], part.String())
	}
	e.count(e.dropped, s.Dropped)
	e.gauge(e.probability, s.Probability)
	hits := map[string]uint64{}
	for _, usage := range s.Rules {
		hits[label.Bounded(hits, usage.Rule, label.MaxRules)] += usage.Hits
	}
	for rule, n := range hits {
		e.count(e.ruleHits, n, rule)
	}
}

func (e emitter) candidate(name string, c *totals.Candidate) {
	for window, counts := range c.Windows {
		for _, outcome := range publisher.Outcomes() {
			e.count(e.results, counts.Outcomes[outcome], name, window, outcome.String())
		}
		for cause, n := range counts.Causes {
			e.count(e.causes, n, name, window, cause)
		}
	}
	e.histogram(&c.ControlTime, name, "control")
	e.histogram(&c.CandidateTime, name, "candidate")
}

func (e emitter) count(desc *prometheus.Desc, n uint64, labels ...string) {
	e.value(desc, prometheus.CounterValue, float64(n), labels...)
}

func (e emitter) gauge(desc *prometheus.Desc, v float64, labels ...string) {
	e.value(desc, prometheus.GaugeValue, v, labels...)
}

func (e emitter) value(desc *prometheus.Desc, kind prometheus.ValueType, v float64, labels ...string) {
	e.ch <- prometheus.MustNewConstMetric(desc, kind, v, e.labels(labels)...)
}

func (e emitter) histogram(h *totals.Histogram, labels ...string) {
	cumulative := make(map[float64]uint64, len(bounds))
	var count uint64
	for i, n := range h.Buckets {
		count += n
		if i < len(bounds) {
			cumulative[bounds[i].Seconds()] = count
		}
	}
	e.ch <- prometheus.MustNewConstHistogram(e.durations, count, h.Seconds, cumulative, e.labels(labels)...)
}

// labels makes every value valid, which is what keeps the Must functions from panicking.
func (e emitter) labels(values []string) []string {
	all := slices.Concat(e.values, values)
	for i, v := range all {
		all[i] = label.Valid(v)
	}
	return all
}
