package store

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/penguin/penguin/internal/digests"
	"github.com/penguin/penguin/publisher"
)

// Everything but an experiment's control is a JSON record of bounded size,
// which a writer reads, adds to and writes back under the experiment's lock.
type key struct {
	experiment, kind string
	version, name    string
	at               int64
}

// The kinds of record, beside those of the trend's resolutions.
const (
	overviewKind = "overview" // one for each experiment
	versionKind  = "version"  // by version
	digestKind   = "digest"   // by version and candidate
	changeKind   = "change"   // of the ramp, at its revision
	writerKind   = "writer"   // the last batch of each process, by its id
)

type digest = digests.Digest[publisher.Result, publisher.Report]

var newDigest = digests.New[publisher.Result, publisher.Report]

const recordFormat = 1

type envelope struct {
	Format int `json:"format"`
	Value  any `json:"value"`
}

// A digest is most of what a write costs. It is put into its envelope and taken
// out directly, since encoding/json would scan it three more times.
var envelopeStart = fmt.Sprintf(`{"format":%d,"value":`, recordFormat)

func (t *transaction) encode(value any) string {
	marshal := func() ([]byte, error) { return json.Marshal(value) }
	if d, ok := value.(digest); ok {
		marshal = d.MarshalJSON
	}
	data, err := marshal()
	if t.err == nil {
		t.err = err
	}
	return envelopeStart + string(data) + "}"
}

func (e *envelope) open(data string) error {
	if d, ok := e.Value.(digest); ok && strings.HasPrefix(data, envelopeStart) {
		return d.UnmarshalJSON([]byte(strings.TrimSuffix(data[len(envelopeStart):], "}")))
	}
	return json.Unmarshal([]byte(data), e)
}

func (t *transaction) decode(data string, to any) {
	e := envelope{Value: to}
	switch err := e.open(data); {
	case t.err != nil:
	case e.Format > recordFormat:
		t.err = fmt.Errorf("%w: a record has format %d, and this release knows up to %d; upgrade Penguin here", ErrNewerSchema, e.Format, recordFormat)
	case err != nil:
		t.err = fmt.Errorf("a record (%T) cannot be read: %w", to, err)
	}
}

// get leaves to alone if there is no such record.
func (t *transaction) get(k key, to any) {
	var data string
	_ = t.scan(&data, `SELECT data FROM penguin_records WHERE experiment = $1 AND kind = $2 AND version = $3 AND at = $4 AND name = $5`,
		k.experiment, k.kind, k.version, k.at, k.name)
	if data != "" {
		t.decode(data, to)
	}
}

// put keeps a record until it expires, or for ever if that is zero.
func (t *transaction) put(k key, value any, expires time.Time) {
	_ = t.exec(`INSERT INTO penguin_records (experiment, kind, version, at, name, expires, data) VALUES ($1, $2, $3, $4, $5, $6, $7)
		ON CONFLICT (experiment, kind, version, at, name) DO UPDATE SET expires = excluded.expires, data = excluded.data`,
		k.experiment, k.kind, k.version, k.at, k.name, sql.NullInt64{Int64: expires.Unix(), Valid: !expires.IsZero()}, t.encode(value))
}

// list returns the records like k from k.at on, in order.
func list[T any](t *transaction, k key) []T {
	texts := t.texts(`SELECT data FROM penguin_records WHERE experiment = $1 AND kind = $2 AND version = $3 AND at >= $4 AND name = $5 ORDER BY at`,
		k.experiment, k.kind, k.version, k.at, k.name)
	values := make([]T, len(texts))
	for i, data := range texts {
		t.decode(data, &values[i])
	}
	return values
}

// at returns the map's entry, adding a new one if need be.
func at[K comparable, V any](m *map[K]*V, k K) *V {
	v := (*m)[k]
	if v == nil {
		if *m == nil {
			*m = map[K]*V{}
		}
		v = new(V)
		(*m)[k] = v
	}
	return v
}

func count[K comparable](m *map[K]uint64, k K, n uint64) {
	if *m == nil {
		*m = map[K]uint64{}
	}
	(*m)[k] += n
}

// A Span is when something was first and last seen. Both are zero if it never was.
type Span struct {
	FirstSeen time.Time `json:"first_seen,omitzero"`
	LastSeen  time.Time `json:"last_seen,omitzero"`
}

func (s *Span) include(other Span) {
	if s.FirstSeen.IsZero() || !other.FirstSeen.IsZero() && other.FirstSeen.Before(s.FirstSeen) {
		s.FirstSeen = other.FirstSeen
	}
	if other.LastSeen.After(s.LastSeen) {
		s.LastSeen = other.LastSeen
	}
}
