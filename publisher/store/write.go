package store

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/penguin/penguin/internal/label"
	"github.com/penguin/penguin/internal/steering"
	"github.com/penguin/penguin/internal/totals"
	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/sampler/ramp"
)

const (
	writersKept = day
	changesKept = 1000
	// rollbackAfter is how long the newest version must be silent, while an
	// older one runs, before that one is current again.
	rollbackAfter = time.Hour
)

// An overview is what is kept of an experiment for ever.
type overview struct {
	Span                        // of results
	Created   time.Time         `json:"created"`
	LastFault time.Time         `json:"last_fault,omitzero"`
	LastLost  time.Time         `json:"last_lost,omitzero"`
	Totals    totals.Totals     `json:"totals"` // its Version is the current one
	LastRun   time.Time         `json:"last_run"`
	Versions  []Version         `json:"versions"` // the current one first, then those it replaced
	Emoji     map[string]string `json:"emoji"`
}

func (o *overview) note(gained publisher.Stats, now time.Time) {
	if o.Created.IsZero() {
		o.Created = now
	}
	if len(gained.Faults) > 0 {
		o.LastFault = now
	}
	if gained.Lost() > 0 {
		o.LastLost = now
	}
}

// batchWriter adds a batch to the records, within one transaction.
type batchWriter struct {
	*transaction
	control    *control
	batch      *batch
	experiment string
	now        time.Time
	retention  time.Duration
}

func (w batchWriter) write(writer string) {
	var written uint64
	writerKey := key{experiment: w.experiment, kind: writerKind, name: writer}
	if w.get(writerKey, &written); written >= w.batch.sequence {
		return // the commit got through, and only its answer was lost
	}
	w.put(writerKey, w.batch.sequence, w.now.Add(writersKept))

	var o overview
	overviewKey := key{experiment: w.experiment, kind: overviewKind}
	w.get(overviewKey, &o)
	o.Totals.Merge(&w.batch.totals)
	o.LastRun = w.now
	if w.batch.results > 0 && w.now.Sub(w.control.Retired) > lastResults {
		w.control.Retired = time.Time{}
	}
	o.note(w.batch.totals.Stats, w.now)
	for cause, emoji := range w.batch.emoji {
		learnEmoji(&o.Emoji, cause, emoji)
	}
	versions := w.batch.versions
	for _, name := range slices.SortedFunc(maps.Keys(versions), func(a, b string) int { return cmp.Compare(versions[a].order, versions[b].order) }) {
		w.writeVersion(&o, name, versions[name])
	}
	w.writeTrend(&o)
	w.prune(&o)
	if len(o.Versions) > 0 {
		o.Totals.Version = o.Versions[0].Name
	}
	w.put(overviewKey, &o, time.Time{})
}

// candidate returns the name under which the overview counts a batch's candidate.
func (o *overview) candidate(name string) string {
	return label.Bounded(o.Totals.Candidates, name, label.MaxCandidates)
}

// meet returns the entry of a version that has just run.
func (o *overview) meet(name string, now time.Time) *Version {
	i := slices.IndexFunc(o.Versions, func(v Version) bool { return v.Name == name })
	if i < 0 {
		o.Versions, i = slices.Insert(o.Versions, 0, Version{Name: name}), 0
	} else if now.Sub(o.Versions[0].LastRun) > rollbackAfter {
		v := o.Versions[i]
		o.Versions, i = slices.Insert(slices.Delete(o.Versions, i, i+1), 0, v), 0
	}
	o.Versions[i].LastRun = now
	return &o.Versions[i]
}

func (w batchWriter) writeVersion(o *overview, name string, from *versionBatch) {
	entry := o.meet(name, w.now)
	current := entry == &o.Versions[0]

	var v versionRecord
	versionKey := key{experiment: w.experiment, kind: versionKind, version: name}
	w.get(versionKey, &v)
	v.Stats = v.Stats.Plus(from.Stats)
	for _, t := range v.Candidates {
		t.catchUp(w.control.Epoch)
	}
	runs := map[string]*ramp.Runs{}
	for _, candidate := range slices.Sorted(maps.Keys(from.Candidates)) {
		stored, batch := o.candidate(candidate), from.Candidates[candidate]
		if v.Candidates[stored] == nil && current {
			at(&v.Candidates, stored).Progress = w.inherited(o.Versions[1:], stored)
		}
		t := at(&v.Candidates, stored)
		t.Epoch = w.control.Epoch
		at(&runs, stored).Add(t.merge(batch))
		entry.include(batch.Span)
		o.include(batch.Span)

		digest := newDigest()
		digestKey := key{w.experiment, digestKind, name, stored, 0}
		w.get(digestKey, digest)
		digest.Merge(from.digests[candidate])
		w.put(digestKey, digest, time.Time{})
	}
	entry.Candidates = slices.Sorted(maps.Keys(v.Candidates))
	if w.batch.plan != nil {
		w.steer(name, current, &v, runs)
	}
	w.put(versionKey, &v, time.Time{})
}

// inherited returns what a candidate takes over from the last version in which it ran.
func (w batchWriter) inherited(replaced []Version, candidate string) steering.Progress {
	var v versionRecord
	if i := slices.IndexFunc(replaced, func(v Version) bool { return slices.Contains(v.Candidates, candidate) }); i >= 0 {
		w.get(key{experiment: w.experiment, kind: versionKind, version: replaced[i].Name}, &v)
	}
	return at(&v.Candidates, candidate).Progress.Next()
}

func (w batchWriter) steer(version string, current bool, v *versionRecord, runs map[string]*ramp.Runs) {
	c := w.control
	if current || c.Plan == nil {
		w.record(w.experiment, c.adopt(w.batch.plan, w.now))
	}
	for name, t := range v.Candidates {
		c.Plan.Observe(&t.Progress, c.State, w.batch.revision, *at(&runs, name), w.now)
	}
	w.record(w.experiment, c.Plan.Steer(&c.State, version, current, v.progress(), w.now))
}

func (v *versionRecord) progress() (progress []*steering.Progress) {
	for _, name := range slices.Sorted(maps.Keys(v.Candidates)) {
		progress = append(progress, &v.Candidates[name].Progress)
	}
	return progress
}

func (t *transaction) record(experiment string, c *ramp.Change) {
	if c != nil {
		t.put(key{experiment: experiment, kind: changeKind, at: c.Revision}, c, time.Time{})
		_ = t.exec(`DELETE FROM penguin_records WHERE experiment = $1 AND kind = $2 AND at <= $3`, experiment, changeKind, c.Revision-changesKept)
	}
}

func (w batchWriter) writeTrend(o *overview) {
	var sums map[moment]*Bucket
	for m, b := range w.batch.trend {
		for step := range resolutions {
			if step >= m.step {
				at(&sums, moment{o.candidate(m.candidate), floor(m.start, step), step}).merge(b)
			}
		}
	}
	for m, sum := range sums {
		b, kept := Bucket{Start: time.Unix(m.start, 0).UTC()}, w.retention
		if m.step == time.Minute {
			kept = minutesKept
		}
		k := key{w.experiment, resolutions[m.step], "", m.candidate, m.start}
		w.get(k, &b)
		b.merge(sum)
		w.put(k, &b, b.Start.Add(m.step).Add(kept))
	}
}

func (w batchWriter) prune(o *overview) {
	_ = w.exec(`DELETE FROM penguin_records WHERE experiment = $1 AND expires < $2`, w.experiment, w.now.Unix())
	for len(o.Versions) > 1 {
		oldest := slices.MinFunc(o.Versions[1:], func(a, b Version) int {
			return cmp.Or(a.LastRun.Compare(b.LastRun), a.LastSeen.Compare(b.LastSeen))
		})
		if len(o.Versions) <= maxVersions && w.now.Sub(oldest.LastRun) < w.retention {
			return
		}
		_ = w.exec(`DELETE FROM penguin_records WHERE experiment = $1 AND kind IN ($2, $3) AND version = $4`, w.experiment, versionKind, digestKind, oldest.Name)
		o.Versions = slices.DeleteFunc(o.Versions, func(v Version) bool { return v.Name == oldest.Name })
	}
}
