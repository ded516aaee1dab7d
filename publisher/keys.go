package publisher

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// A KeyCount says how many of a cluster's results had one key. Count is exact
// while the cluster has hit few keys, and never too high.
type KeyCount struct {
	Key   string `json:"key"`
	Count uint64 `json:"count"`
}

const (
	trackedKeys  = 32
	reportedKeys = 5
)

// frequentKeys is the space-saving sketch: a new key takes over the smallest
// counter, so any key with more than one hit in trackedKeys is kept.
type frequentKeys []keyCounter

type keyCounter struct {
	key              string
	count, inherited uint64
}

func (k *frequentKeys) add(key string, count, inherited uint64) {
	counters, least := *k, 0
	for i := range counters {
		if counters[i].key == key {
			counters[i].count += count
			counters[i].inherited += inherited
			return
		}
		if counters[i].count < counters[least].count {
			least = i
		}
	}
	if len(counters) < trackedKeys {
		*k = append(counters, keyCounter{strings.Clone(key), count, inherited})
		return
	}
	n := counters[least].count
	counters[least] = keyCounter{strings.Clone(key), n + count, n + inherited}
}

// top leaves out keys that hold a counter only because they came last.
func (k frequentKeys) top() []KeyCount {
	var top []KeyCount
	for _, c := range k {
		if own := c.count - c.inherited; own > c.inherited/4 {
			top = append(top, KeyCount{c.key, own})
		}
	}
	slices.SortFunc(top, func(a, b KeyCount) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Key, b.Key))
	})
	return top[:min(len(top), reportedKeys)]
}

// A SlowKey is a key for which the candidate is slower than the control.
type SlowKey struct {
	Key    string `json:"key"`
	Calls  uint64 `json:"calls"`  // timed since the key was first tracked
	Slower uint64 `json:"slower"` // those in which the candidate was slower
	// The mean times, less the call in which the candidate lost most.
	Control   time.Duration `json:"control_ns"`
	Candidate time.Duration `json:"candidate_ns"`
}

const (
	timedKeys        = 8192
	reportedSlowKeys = 10
	minSlowCalls     = 3
	evictionProbes   = 8
)

// slower allows for the jitter of timing two goroutines.
func slower(control, candidate time.Duration) bool {
	return candidate-control > max(control/4, 20*time.Microsecond)
}

// keyTimes times every key while there is room. After that a key gets in with
// a slow call, in place of one that has lost less time.
type keyTimes struct {
	index map[string]int
	keys  []keyTime
	hand  int
}

type keyTime struct {
	key           string
	calls, slower uint64
	total, worst  timePair
}

type timePair struct{ control, candidate time.Duration }

func (p timePair) lost() time.Duration { return p.candidate - p.control }

func (k *keyTimes) add(key string, call timePair) {
	i, ok := k.index[key]
	if !ok {
		if i, ok = k.vacancy(call); !ok {
			return
		}
		key = strings.Clone(key) // it may be a slice of a whole request
		k.index[key], k.keys[i] = i, keyTime{key: key, worst: call}
	}
	t := &k.keys[i]
	t.calls++
	t.total.control += call.control
	t.total.candidate += call.candidate
	if slower(call.control, call.candidate) {
		t.slower++
	}
	if call.lost() > t.worst.lost() {
		t.worst = call
	}
}

func (k *keyTimes) vacancy(call timePair) (int, bool) {
	if k.index == nil {
		k.index = map[string]int{}
	}
	if len(k.keys) < timedKeys {
		k.keys = append(k.keys, keyTime{})
		return len(k.keys) - 1, true
	}
	if !slower(call.control, call.candidate) {
		return 0, false
	}
	weakest := k.hand
	for range evictionProbes {
		if k.keys[k.hand].evidence() < k.keys[weakest].evidence() {
			weakest = k.hand
		}
		k.hand = (k.hand + 1) % timedKeys
	}
	if k.keys[weakest].evidence() >= call.lost() {
		return 0, false
	}
	delete(k.index, k.keys[weakest].key)
	return weakest, true
}

func (t *keyTime) mostlySlower() bool { return t.slower*2 > t.calls }

func (t *keyTime) evidence() time.Duration {
	if !t.mostlySlower() {
		return 0
	}
	return t.total.lost()
}

// slowest ranks by time lost. A pause of the whole process makes one call
// slow, so a key needs several slow calls, and its worst one is left out.
func (k *keyTimes) slowest() (top []SlowKey, more int) {
	for i := range k.keys {
		t := &k.keys[i]
		if t.slower < minSlowCalls || !t.mostlySlower() {
			continue
		}
		n := time.Duration(t.calls - 1)
		s := SlowKey{t.key, t.calls, t.slower, (t.total.control - t.worst.control) / n, (t.total.candidate - t.worst.candidate) / n}
		if slower(s.Control, s.Candidate) {
			top = append(top, s)
		}
	}
	lost := func(s SlowKey) time.Duration { return (s.Candidate - s.Control) * time.Duration(s.Calls) }
	slices.SortFunc(top, func(a, b SlowKey) int { return cmp.Or(cmp.Compare(lost(b), lost(a)), cmp.Compare(a.Key, b.Key)) })
	kept := min(len(top), reportedSlowKeys)
	return top[:kept], len(top) - kept
}
