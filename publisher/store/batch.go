package store

import (
	"time"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/internal/label"
	"github.com/penguin/penguin/internal/steering"
	"github.com/penguin/penguin/internal/totals"
	"github.com/penguin/penguin/publisher"
)

const (
	maxVersions = 32
	maxMoments  = 50_000 // trend buckets in a batch: a month of outage for one candidate
)

// A batch adds up one experiment's results between two writes. It does not
// change once a write has been tried, so a retry is the same batch.
type batch struct {
	sequence uint64
	tried    time.Time
	revision int64 // of the ramp when the first result came
	plan     *steering.Plan

	results  uint64
	totals   totals.Totals
	emoji    map[string]string
	versions map[string]*versionBatch
	trend    map[moment]*Bucket
}

type versionBatch struct {
	versionRecord
	digests map[string]digest
	order   int
}

type moment struct {
	candidate string
	start     int64
	step      time.Duration
}

func (b *batch) version(name string) (string, *versionBatch) {
	name = label.Bounded(b.versions, name, maxVersions)
	v := at(&b.versions, name)
	if v.order == 0 {
		v.order, v.digests = len(b.versions), map[string]digest{}
	}
	return name, v
}

// add may change r, which is the caller's copy.
func (b *batch) add(r *publisher.Result, now time.Time, retention time.Duration) {
	if r.Outcome >= label.NumOutcomes {
		r.Outcome = publisher.Inconclusive
	}
	// A wrong clock must not make records that outlive retention, or that JSON cannot hold.
	if r.Time.Unix() <= 0 || r.Time.Sub(now) > day {
		r.Time = now
	}
	r.Time = r.Time.UTC()
	var v *versionBatch
	r.Version, v = b.version(r.Version)
	r.Candidate = label.Bounded(b.totals.Candidates, r.Candidate, label.MaxCandidates)

	b.results++
	b.totals.Add(*r)
	b.learn(r.Cause)
	at(&v.Candidates, r.Candidate).add(r)
	if v.digests[r.Candidate] == nil {
		v.digests[r.Candidate] = newDigest()
	}
	v.digests[r.Candidate].Add(r)

	age, step := now.Sub(r.Time), time.Minute
	if age > minutesKept || len(b.trend) >= maxMoments {
		step = time.Hour
	}
	if age < retention {
		at(&b.trend, moment{r.Candidate, floor(r.Time.Unix(), step), step}).add(r)
	}
}

func floor(unix int64, step time.Duration) int64 { return unix - unix%int64(step/time.Second) }

func (b *batch) learn(cause compare.Cause) {
	if cause.Emoji != "" {
		learnEmoji(&b.emoji, cause.Name, cause.Emoji)
	}
}

func learnEmoji(m *map[string]string, cause, emoji string) {
	if *m == nil {
		*m = map[string]string{}
	}
	(*m)[label.Bounded(*m, cause, label.MaxCauses)] = label.Valid(emoji)
}

func (b *batch) addStats(version string, delta publisher.Stats) {
	_, v := b.version(version)
	v.Stats = v.Stats.Plus(delta)
	b.totals.Stats = b.totals.Stats.Plus(delta)
}
