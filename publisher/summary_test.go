package publisher_test

import (
	"encoding/json"
	"fmt"
	"math/bits"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/penguin/penguin/compare"
	_ "github.com/penguin/penguin/internal/testseed"
	"github.com/penguin/penguin/publisher"
)

func outline(clusters []publisher.Cluster) (lines []string) {
	for _, c := range clusters {
		var patterns []string
		for _, f := range c.Findings {
			patterns = append(patterns, f.Pattern)
		}
		lines = append(lines, fmt.Sprintf("%v %s %d/%d", c.Outcome, strings.Join(patterns, "+"), c.Count, c.Fixes))
	}
	return lines
}

func TestClustersJoinOnlyWhatAlwaysComesTogether(t *testing.T) {
	s := publisher.NewSummary()
	price, total, order := finding("Price"), finding("Total"), finding("Order")
	publish(t, s, 100, resultOf(price, total))
	publish(t, s, 7, resultOf(order, total, price))
	publish(t, s, 20, resultOf(order, phantom("Tax")))
	publish(t, s, 500, resultOf(phantom("Price")))
	publish(t, s, 2, bare(publisher.Panic, compare.PanicCause))
	publish(t, s, 300, bare(publisher.Inconclusive, compare.InconclusiveCause))
	want := []string{"mismatch Price+Total 107/100", "mismatch Order 27/20", "panic  2/2", "inconclusive  300/0", "phantom Price 500/0", "phantom Tax 20/0"}
	if got := outline(s.Reports()[0].Clusters); !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestClustersAgreeWithCountingEverySet(t *testing.T) {
	const n = 6
	rapid.Check(t, func(t *rapid.T) {
		masks := rapid.SliceOfN(rapid.UintRange(1, 1<<n-1), 1, 12).Draw(t, "sets")
		s, counts := publisher.NewSummary(), []uint64{}
		for _, mask := range masks {
			var findings []publisher.Finding
			for i := range n {
				if mask>>i&1 == 1 {
					findings = append(findings, finding(fmt.Sprint(i)))
				}
			}
			count := rapid.Uint64Range(1, 9).Draw(t, "count")
			for range count {
				if err := s.Publish(t.Context(), resultOf(findings...)); err != nil {
					t.Fatal(err)
				}
			}
			counts = append(counts, count)
		}
		var want []string
		for i := range n {
			together := uint(1<<n - 1)
			for _, mask := range masks {
				if mask>>i&1 == 0 {
					mask = ^mask
				}
				together &= mask
			}
			var count, fixes uint64
			for j, mask := range masks {
				count += counts[j] * uint64(mask>>i&1)
				if mask == together {
					fixes += counts[j]
				}
			}
			if count > 0 && bits.TrailingZeros(together) == i {
				var members []string
				for ; together != 0; together &= together - 1 {
					members = append(members, fmt.Sprint(bits.TrailingZeros(together)))
				}
				want = append(want, fmt.Sprintf("mismatch %s %d/%d", strings.Join(members, "+"), count, fixes))
			}
		}
		got := outline(s.Reports()[0].Clusters)
		slices.Sort(got)
		slices.Sort(want)
		if !slices.Equal(got, want) {
			t.Fatalf("got  %q\nwant %q", got, want)
		}
	})
}

func TestAFixIsNotPromisedWhereFindingsWereCapped(t *testing.T) {
	s, r := publisher.NewSummary(), resultOf(finding("A"))
	r.MoreFindings = 1
	publish(t, s, 4, r)
	got := outline(s.Reports()[0].Clusters)
	if got[0] != "mismatch A 4/0" {
		t.Error(got)
	}
}

func liveHeap() int {
	var m runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&m)
	return int(m.HeapAlloc)
}

func TestAFloodEvictsNoRareCauseAndMemoryStaysBounded(t *testing.T) {
	for name, pattern := range map[string]func(int) string{
		"one map":     func(i int) string { return fmt.Sprintf("Order.Stock.k%d", i) },
		"nested maps": func(i int) string { return fmt.Sprintf("Order.Stock.a%d.b%d.c%d", i%30, i/30%30, i/900) },
	} {
		t.Run(name, func(t *testing.T) {
			before, s := liveHeap(), publisher.NewSummary()
			publish(t, s, 3, resultOf(finding("Order.Early")))
			const flood = 30_000
			for i := range flood {
				r := resultOf(finding(pattern(i)))
				r.Key = fmt.Sprint("tenant", i)
				publish(t, s, 1, r)
			}
			publish(t, s, 3, resultOf(finding("Order.Late")))
			if grown := liveHeap() - before; grown > 8<<20 {
				t.Errorf("the summary holds %d bytes", grown)
			}
			clusters := s.Reports()[0].Clusters
			var total uint64
			for _, c := range clusters {
				total += c.Count
			}
			got := outline(clusters)
			if total != flood+6 || !slices.Contains(got, "mismatch Order.Early 3/3") || !slices.Contains(got, "mismatch Order.Late 3/3") {
				t.Errorf("%d results in %d clusters, led by %q", total, len(got), got[:3])
			}
		})
	}
}

func TestEndlessCausesAndExperimentsAreBounded(t *testing.T) {
	s := publisher.NewSummary()
	for i := range 5000 {
		f := finding("Total")
		f.Cause.Name = fmt.Sprint("cause", i)
		publish(t, s, 1, resultOf(f))
	}
	if clusters := s.Reports()[0].Clusters; len(clusters) > 2200 || clusters[0].Findings[0].Cause.Name != "other" {
		t.Errorf("%d clusters, led by %v", len(clusters), clusters[0].Findings)
	}
	var err error
	for i := range 300 {
		err = s.Publish(t.Context(), publisher.Result{Experiment: fmt.Sprint(i)})
	}
	if err == nil || len(s.Reports()) != 256 {
		t.Errorf("%d reports, error %v", len(s.Reports()), err)
	}
}

func TestExamplesAreFreshAndShowOnlyTheirCluster(t *testing.T) {
	s := publisher.NewSummary()
	for i := range 10 {
		r := resultOf(finding("Total"), phantom("Tax"))
		r.Input, r.Time = fmt.Sprint(i), start.Add(time.Duration(i)*time.Hour)
		publish(t, s, 1, r)
	}
	var got []string
	for _, c := range s.Reports()[0].Clusters {
		for _, e := range c.Examples {
			for _, d := range e.Differences {
				got = append(got, d.Path+e.Input)
			}
		}
		if !c.FirstSeen.Equal(start) || !c.LastSeen.Equal(start.Add(9*time.Hour)) {
			t.Errorf("seen from %v to %v", c.FirstSeen, c.LastSeen)
		}
	}
	if want := []string{"Total0", "Total1", "Total9", "Tax7", "Tax8", "Tax9"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestTheKeyMostHitIsFoundAmongThousands(t *testing.T) {
	s, r := publisher.NewSummary(), resultOf(finding("Total"))
	for i := range 20_000 {
		if r.Key = fmt.Sprint("tenant", i%6500); i%10 == 9 {
			r.Key = "heavy"
		}
		publish(t, s, 1, r)
	}
	if keys := s.Reports()[0].Clusters[0].Keys; len(keys) != 1 || keys[0] != (publisher.KeyCount{Key: "heavy", Count: 2000}) {
		t.Error(keys)
	}
}

func TestSlowKeysAreFoundAmong100000DespitePauses(t *testing.T) {
	const keys = 100_000
	random := rand.New(rand.NewPCG(1, 2))
	before, s, r := liveHeap(), publisher.NewSummary(), resultOf()
	for round := range 5 {
		for i := range keys {
			r.Key = fmt.Sprint("t", i)
			r.ControlDuration = time.Millisecond + time.Duration(random.IntN(2e5))
			r.CandidateDuration = time.Millisecond + time.Duration(random.IntN(2e5))
			switch {
			case i == 17 || i == 60_000 || i == keys-1:
				r.CandidateDuration *= 5
			case i%20 == round: // a quarter of the keys meet one pause
				r.CandidateDuration += 100 * time.Millisecond
			}
			publish(t, s, 1, r)
		}
	}
	if grown := liveHeap() - before; grown > 3<<20 {
		t.Errorf("the summary holds %d bytes", grown)
	}
	var got []string
	for _, k := range s.Reports()[0].SlowKeys {
		got = append(got, k.Key)
	}
	if slices.Sort(got); !slices.Equal(got, []string{"t17", "t60000", "t99999"}) {
		t.Error(got)
	}
}

func TestSummaryCountsExactlyUnderConcurrentUse(t *testing.T) {
	var s publisher.Summary
	var wg sync.WaitGroup
	for _, candidate := range []string{"b", "a", "b"} {
		wg.Go(func() {
			r := resultOf(finding("Total"))
			r.Candidate, r.Key = candidate, "k"
			for range 20 {
				publish(t, &s, 50, r)
				_ = s.String()
			}
		})
	}
	wg.Wait()
	reports := s.Reports()
	if reports[0].Outcomes[publisher.Mismatch] != 1000 || reports[1].Clusters[0].Count != 2000 {
		t.Error(s.String())
	}
}

func TestReportReadsAsATableAndSurvivesJSON(t *testing.T) {
	s := publisher.NewSummary()
	r := resultOf(finding("Lines[*].Price"), finding("Total"))
	r.Key, r.CandidateDuration = "tenant-7", 5*time.Millisecond
	publish(t, s, 1200, r)
	noisy := finding("ID")
	noisy.Noise = `compare.Ignore("ID")`
	publish(t, s, 4, resultOf(noisy))
	publish(t, s, 30, resultOf(phantom("Tax")))
	want := fmt.Sprintf(`allocate: 1,234 sampled, 1,204 mismatch, 30 phantom

    RESULTS FIX CLEARS  PENGUINS
      1,200      1,200  🐧 value at Lines[*].Price [%s]
                           with     🐧 value at Total [%s]
                           example  Lines[3].Price: 100 → 101
                           keys     tenant-7 ×1,200
                           seen     2026-03-02 09:00:00

    RESULTS             INCONCLUSIVE
          4             🐧 value at ID [%s]
                           noise    the control disagreed with itself in 4; to ignore: compare.Ignore("ID")
                           example  ID: 100 → 101
                           seen     2026-03-02 09:00:00

    RESULTS             PHANTOMS
         30             👻 phantom at Tax [%s]
                           accepted the old code truncates (until 2026-04-02)
                           example  Tax: 100 → 101
                           seen     2026-03-02 09:00:00

      CALLS     SLOWER    CONTROL  CANDIDATE  SLOW KEYS
      1,200      1,200     1.23ms        5ms  tenant-7
`, r.Fingerprint, r.Findings[1].Fingerprint, noisy.Fingerprint, finding("Tax").Fingerprint)
	if got := s.String(); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	checkRoundTrip(t, s.Reports()[0])
}

func checkRoundTrip[T any](t *testing.T, want T) {
	t.Helper()
	var got T
	data, err := json.Marshal(want)
	if err == nil {
		err = json.Unmarshal(data, &got)
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("error %v\ngot  %#v\nwant %#v", err, got, want)
	}
}

func TestUsersTextStaysTextInTheTable(t *testing.T) {
	s := publisher.NewSummary()
	publish(t, s, 5, hostileResult())
	checkStaysText(t, s.String())
}

func TestSummaryAllocatesNothingForWhatItHasSeen(t *testing.T) {
	s := publisher.NewSummary()
	for _, r := range []publisher.Result{resultOf(), resultOf(finding("A"), phantom("B"))} {
		r.Key = "tenant"
		publish(t, s, 3, r)
		if n := testing.AllocsPerRun(100, func() { publish(t, s, 1, r) }); n != 0 {
			t.Errorf("%v: %v allocations", r.Outcome, n)
		}
	}
}
