package dashboard

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/penguin/penguin/internal/figure"
	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/publisher/store"
	"github.com/penguin/penguin/sampler/ramp"
)

var noon = clock{time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC)}

func bucket(start time.Time, matches uint64, causes map[string]uint64) store.Bucket {
	b := store.Bucket{Start: start, Causes: causes, Outcomes: map[publisher.Outcome]uint64{publisher.Match: matches}}
	for _, n := range causes {
		b.Outcomes[publisher.Mismatch] += n
	}
	return b
}

func reportOf(step time.Duration, buckets ...store.Bucket) *store.Report {
	return &store.Report{Trend: store.Trend{Step: step, Buckets: buckets}, Verdict: ramp.Verdict{Limit: 0.001}}
}

func TestBarsStepsAndVersionsStandWhereTheyBelong(t *testing.T) {
	at := func(hours int) time.Time { return noon.Now.Add(time.Duration(hours-9) * time.Hour) }
	r := reportOf(time.Hour, bucket(at(0), 60, map[string]uint64{"a": 30, "b": 10}), bucket(at(1), 80, map[string]uint64{"b": 20}), bucket(at(9), 5, nil))
	r.Ramp = &store.Ramp{Changes: []ramp.Change{
		{Time: at(-50), To: ramp.Step{Probability: 0.5}},
		{Time: at(-40), To: ramp.Step{Probability: 0.1}},
		{Time: at(3), To: ramp.Step{Probability: 0.1}},
		{Time: at(6), From: ramp.Step{Probability: 0.1}},
	}}
	r.Versions = []store.Version{ // rolled back
		{Name: "v1", Span: store.Span{FirstSeen: at(0), LastSeen: at(9)}},
		{Name: "v2", Span: store.Span{FirstSeen: at(2), LastSeen: at(5)}},
	}
	chart := newTimeline(r, periods[0], noon)

	var got []string
	for _, c := range chart.Columns {
		got = append(got, fmt.Sprint(c.X, c.Blocks, c.Clean()))
	}
	for _, s := range slices.Concat(chart.Steps, chart.Versions) {
		got = append(got, fmt.Sprint(s.Label, " ", s.X, s.Width, s.Lowered))
	}
	got = append(got, chart.CountTicks[4].Label, chart.RateTicks[2].Label, chart.RatePath)
	want := []string{
		"0% [{25% 75% 0} {0% 25% 1}] false", "10% [{50% 50% 1}] false", "90% [] true",
		"1/10 0% 60% false", "off 60% 40% true",
		"v1 0% 20% false", "v2 20% 30% false", "v1 50% 50% false",
		"40", "40%", "M0.0500 0.0000L0.1500 0.5000M0.9500 1.0000",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestNoPenguinIsLeftOutOfTheChart(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 300 {
		step := []time.Duration{time.Minute, time.Hour, day}[random.IntN(3)]
		start, stride := noon.Now.Truncate(step), 1+random.IntN(40)
		var buckets []store.Bucket
		var want, got uint64
		for range 1 + random.IntN(200) {
			n := random.Uint64N(1 << random.IntN(30))
			b := bucket(start, random.Uint64N(100), map[string]uint64{fmt.Sprint(random.IntN(12)): n})
			b.Outcomes[publisher.Panic] = random.Uint64N(2) // without a cause
			buckets, want = append(buckets, b), want+runsOf(b).Penguins()
			start = start.Add(step * time.Duration(1+random.IntN(stride)))
		}
		chart := newTimeline(reportOf(step, buckets...), periods[0], clock{noon.Now.In(time.FixedZone("", 19800))})
		for _, s := range chart.Series {
			got += s.Count
		}
		if got != want || len(chart.Series) > colours+1 || len(chart.Columns) > mostColumns+1 || len(chart.Ticks) < 2 || len(chart.Ticks) > mostTicks {
			t.Fatalf("%d penguins of %d, in %d series, %d columns and %d ticks", got, want, len(chart.Series), len(chart.Columns), len(chart.Ticks))
		}
		const slack = 1e-9
		for _, c := range chart.Columns {
			top := share(1)
			for _, b := range c.Blocks {
				top = min(top, b.Y)
			}
			if c.X < 0 || c.X+c.Width > 1+slack || top < -slack || c.Rate < -slack || (top <= 1-thinnest) != (c.Runs.Penguins() > 0) {
				t.Fatalf("out of the frame, or too thin to see: %+v", c)
			}
		}
	}
}

func TestTicksFollowTheWallClockAcrossDaylightSaving(t *testing.T) {
	zone, err := time.LoadLocation("America/New_York")
	if err != nil {
		t.Skip(err)
	}
	axis := newTimeAxis(noon.Now.Add(-5*day), noon.Now, time.Hour, zone)
	ticks := axis.ticks()
	for i, date := range []int{6, 7, 8, 9, 10} {
		if want := time.Date(2026, 3, date, 0, 0, 0, 0, zone); ticks[i].Label != want.Format("2 Jan") || ticks[i].At != axis.at(want) {
			t.Errorf("got %v, want %v at %v", ticks[i], want, axis.at(want))
		}
	}
}

func TestTheHistogramKeepsEveryCall(t *testing.T) {
	l := store.Latency{Buckets: []store.LatencyBucket{{From: 0, To: 1, Count: 3}, {From: 960, To: 1024, Count: 50}, {From: 1 << 62, To: 1<<62 + 1<<59, Count: 7}}}
	chart := newLatencyChart(&store.Report{ControlLatency: l, CandidateLatency: l})
	var total float64
	for _, n := range bins(l, -1, 200) {
		total += n
	}
	if math.Abs(total-60) > 1e-6 || strings.Contains(chart.Control, "NaN") || len(chart.Ticks) > 5 {
		t.Errorf("%v calls of 60 in %+v", total, chart)
	}
}

func TestTheMarkCoversWholeWordsThatDiffer(t *testing.T) {
	for _, c := range [][4]string{
		{"1200 JPY", "1300 JPY", "«1200» JPY", "«1300» JPY"},
		{`["SKU-12" x]`, `["SKU-13" x]`, `["«SKU-12»" x]`, `["«SKU-13»" x]`},
		{`"a"`, `"a "`, `"a«»"`, `"a« »"`},
		{"10", "100", "«10»", "«100»"},
		{"東京都", "東亰都", "東«京»都", "東«亰»都"},
		{"é", "ũ", "«é»", "«ũ»"}, // they share their last byte
		{"<masked>", "<masked>", "<masked>«»", "<masked>«»"},
		{"", "\n", "«»", `«\n»`},
	} {
		for i, s := range sides(publisher.Difference{Control: c[0], Candidate: c[1]}) {
			if got := s.Before + "«" + s.Differs + "»" + s.After; got != c[2+i] || !utf8.ValidString(got) {
				t.Errorf("got %s, want %s", got, c[2+i])
			}
		}
	}
}

func TestFiguresAreWrittenForPeople(t *testing.T) {
	for got, want := range map[string]string{
		figure.Percent(1e-9): "0.0000001%", figure.Percent(1): "100%", rate(ramp.Runs{Inconclusive: 5}): "–",
		duration(1234567): "1.23\u00a0ms", duration(0): "0\u00a0ns", ratio(2, 301): "150×", compact(1500000): "1.5M",
		count(uint64(1), "run"): "1 run", count(1234, "run"): "1,234 runs", emoji("🕰️"): "🕰️", emoji("\u202e"): `\u202e`,
		noon.Ago(noon.Now.Add(-49 * time.Hour)): "2 days ago", noon.Ago(time.Time{}): "never",
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
