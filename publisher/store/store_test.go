package store_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/internal/label"
	"github.com/penguin/penguin/internal/testdb"
	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/publisher/store"
)

func TestManyBatchesReportWhatOneSummaryWould(t *testing.T) {
	onBoth(t, func(t *testing.T, location string) {
		writers, summary := []*store.Store{open(t, location), open(t, location)}, publisher.NewSummary()
		random, began := rand.New(rand.NewPCG(1, 2)), time.Now().UTC().Add(-time.Hour)
		for i := range 3000 {
			var patterns []string
			for j, bug := range [][]string{{"Price", "Total"}, {"Qty"}, {"Rare"}} {
				if random.IntN(4<<j) == 0 {
					patterns = append(patterns, bug...)
				}
			}
			r := result("v1", began.Add(time.Duration(i)*time.Second), patterns...)
			if r.Key = fmt.Sprint("tenant-", i%20); i%20 == 7 {
				r.CandidateDuration = 9 * time.Millisecond
			}
			w := writers[i/300%2]
			publish(w, 1, r)
			publish(summary, 1, r)
			if i%300 == 299 {
				ok(w.Flush(t.Context()))
			}
		}
		got := report(t, writers[0], store.Query{})
		equal(t, "report", string(must(json.Marshal(got.Report))), string(must(json.Marshal(summary.Reports()[0]))))
		equal(t, "clusters", len(got.Clusters), 3)
		equal(t, "slow keys", len(got.SlowKeys), 1)
		for _, step := range []time.Duration{0, time.Minute, time.Hour, 24 * time.Hour} {
			sum := must(writers[1].Trend(t.Context(), store.Query{Step: step})).Sum()
			equal(t, "mismatches in the trend", sum.Outcomes[publisher.Mismatch], got.Outcomes[publisher.Mismatch])
			equal(t, "causes in the trend", sum.Causes["value"], got.Outcomes[publisher.Mismatch])
		}
		for got, want := range map[*time.Duration]float64{&got.CandidateLatency.P90: 1e6, &got.CandidateLatency.P99: 9e6, &got.ControlLatency.P99: 1e6, &got.CandidateLatency.Mean: 1.4e6} {
			if ratio := float64(*got) / want; ratio < 0.93 || ratio > 1.07 {
				t.Errorf("latency %v, want %v", *got, time.Duration(want))
			}
		}
		brief := report(t, writers[1], store.Query{Brief: true})
		equal(t, "brief", fmt.Sprint(brief.Outcomes, brief.Verdict, len(brief.Clusters)), fmt.Sprint(got.Outcomes, got.Verdict, 0))
		var again store.Report
		text := must(json.Marshal(got))
		ok(json.Unmarshal(text, &again))
		equal(t, "after a trip through JSON", string(must(json.Marshal(again))), string(text))
	})
}

func TestRetriedBatchCountsOnce(t *testing.T) {
	onBoth(t, func(t *testing.T, location string) {
		s := open(t, location)
		publish(s, 5, result("v1", time.Now()))
		ok(s.FlushAndForget(t.Context(), "allocate"))
		publish(s, 2, result("v1", time.Now()))
		equal(t, "matches", report(t, s, store.Query{}).Outcomes[publisher.Match], 7)
		equal(t, "total", total(t, s), 7)
	})
}

func TestAnyTextCanBeStored(t *testing.T) {
	onBoth(t, func(t *testing.T, location string) {
		s := open(t, location)
		texts := []string{"a\x00b", "a\xffb", "a\xfeb", "'; DROP TABLE penguin_records; --", strings.Repeat("長", 1e5)}
		for _, text := range texts {
			r := result(text, time.Time{}, text)
			r.Experiment, r.Candidate, r.Key, r.Window, r.Input = text, text, text, text, text
			r.Cause.Name, r.Findings[0].Cause.Name, r.Differences[0].Cause.Name = text, text, text
			for range 2 {
				publish(s, 1, r)
				ok(s.Flush(t.Context()))
			}
			got := report(t, s, store.Query{Experiment: text, Candidate: text, Version: text})
			equal(t, "mismatches", got.Outcomes[publisher.Mismatch], 2)
			equal(t, "clusters", len(got.Clusters), 1)
			equal(t, "differences", len(got.Clusters[0].Examples[0].Differences), 1)
		}
		equal(t, "experiments", len(must(s.Experiments(t.Context()))), len(texts))
		if size := number(s, `SELECT sum(length(data)) FROM penguin_records`); size > 100_000 {
			t.Errorf("%d bytes", size)
		}
	})
}

func TestFloodsStayBoundedAndTotalsExact(t *testing.T) {
	t.Parallel()
	s := open(t, tempFile(t))
	for i := range 20_000 {
		r := result("v1", time.Now(), fmt.Sprintf("Stock.k%d", i))
		r.Key, r.Window, r.Cause.Name, r.CandidateDuration = fmt.Sprint(i), fmt.Sprint(i), fmt.Sprint(i), time.Second
		if publish(s, 1, r); i%5000 == 4999 {
			ok(s.Flush(t.Context()))
		}
	}
	publish(s, 1, result("v1", time.Now(), "Rare"))
	var clustered, rare uint64
	for _, c := range report(t, s, store.Query{}).Clusters {
		if clustered += c.Count; c.Findings[0].Pattern == "Rare" {
			rare = uint64(len(c.Examples))
		}
	}
	equal(t, "results in clusters", clustered, 20_001)
	equal(t, "examples of the rare finding", rare, 1)
	if size := number(s, `SELECT sum(length(data)) FROM penguin_records`); size > 600_000 {
		t.Errorf("%d bytes", size)
	}
	for i := range 300 {
		r := result(fmt.Sprint("commit-", i), time.Now())
		r.Candidate = fmt.Sprint(i)
		if publish(s, 1, r); i%50 == 49 {
			ok(s.Flush(t.Context()))
		}
	}
	equal(t, "versions", number(s, `SELECT count(*) FROM penguin_records WHERE kind = 'version'`), 32)
	equal(t, "versions with clusters", number(s, `SELECT count(DISTINCT version) FROM penguin_records WHERE kind = 'digest'`), 32)
	equal(t, "total", total(t, s), 20_301)
}

func TestRetentionPrunesTheTrendButNotTheTotals(t *testing.T) {
	onBoth(t, func(t *testing.T, location string) {
		s := open(t, location, store.WithRetention(48*time.Hour))
		publish(s, 3, result("v1", time.Now().Add(-100*time.Hour)))
		publish(s, 4, result("v1", time.Now().Add(-30*time.Hour)))
		equal(t, "trend", report(t, s, store.Query{}).Trend.Sum().Outcomes[publisher.Match], 4)
		must(s.Pool().Exec(`UPDATE penguin_records SET expires = expires - 86400`))
		publish(s, 1, result("v1", time.Now()))
		equal(t, "trend a day later", report(t, s, store.Query{}).Trend.Sum().Outcomes[publisher.Match], 1)
		equal(t, "total", total(t, s), 8)
	})
}

func TestKnownSeriesStartAtZero(t *testing.T) {
	s := open(t, tempFile(t))
	ok(s.Watch(publisher.Source{Experiment: "allocate", Version: "v1", Windows: []string{"night"}, Causes: []compare.Cause{{Name: "rounding", Emoji: "🐳"}}}))
	equal(t, "emoji", report(t, s, store.Query{}).Emoji["rounding"], "🐳")
	totals := must(s.Totals(t.Context()))[0]
	if n, known := totals.Candidates[""].Windows["night"].Causes["rounding"]; n != 0 || !known || totals.Version != "v1" || len(totals.Stats.Faults) != label.NumFaults {
		t.Errorf("%+v", totals)
	}
}

func TestReadersAndControlNeverCreateAStore(t *testing.T) {
	onBoth(t, func(t *testing.T, location string) {
		for _, s := range []*store.Store{open(t, location, store.ReadOnly()), open(t, location)} {
			_, err := s.Report(t.Context(), store.Query{})
			for _, err := range []error{err, s.RemovePhantom(t.Context(), "", "x"), s.Ping(t.Context())} {
				equal(t, fmt.Sprint(err), errors.Is(err, store.ErrNoStore), true)
			}
		}
		writer, reader := open(t, location), open(t, location, store.ReadOnly())
		publish(writer, 1, result("v1", time.Now()))
		ok(writer.Close(t.Context()))
		equal(t, "total", total(t, reader), 1)
		equal(t, "publishing", errors.Is(reader.Publish(t.Context(), result("", time.Now())), store.ErrReadOnly), true)
		equal(t, "control", errors.Is(reader.RemovePhantom(t.Context(), "", "x"), store.ErrReadOnly), true)
		equal(t, "after Close", errors.Is(writer.Publish(t.Context(), result("", time.Now())), store.ErrClosed), true)
		_, err := reader.Report(t.Context(), store.Query{Experiment: "alocate"})
		equal(t, fmt.Sprint(err), errors.Is(err, store.ErrNotFound) && strings.Contains(err.Error(), `"allocate"`), true)
	})
}

func TestRoleThatMayOnlyReadGetsReports(t *testing.T) {
	t.Parallel()
	location := testdb.Postgres(t)
	writer := open(t, location)
	publish(writer, 3, result("v1", time.Now()))
	ok(writer.Close(t.Context()))
	equal(t, "matches", report(t, open(t, testdb.Reader(t, location), store.ReadOnly()), store.Query{}).Outcomes[publisher.Match], 3)
}
