package main

import (
	"bytes"
	"fmt"
	"html"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	goldmarkhtml "github.com/yuin/goldmark/renderer/html"
	"pgregory.net/rapid"

	"github.com/penguin/penguin/compare"
	_ "github.com/penguin/penguin/internal/testseed"
	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/publisher/store"
	"github.com/penguin/penguin/sampler/ramp"
)

func differenceAt(path string, like publisher.Result) publisher.Result {
	fingerprint := compare.Fingerprint(compare.Changed, path, "")
	if like.Outcome = publisher.Mismatch; like.Cause.Name == "" {
		like.Cause = compare.ValueCause
	}
	like.Findings = []publisher.Finding{{Fingerprint: fingerprint, Pattern: path, Kind: compare.Changed, Cause: like.Cause, Count: 1}}
	like.Differences = []publisher.Difference{{Fingerprint: fingerprint, Path: path, Kind: compare.Changed, Cause: like.Cause, Control: "100", Candidate: "101"}}
	return like
}

func TestAReportTellsTheWholeStory(t *testing.T) {
	location, today := useStore(t), time.Now().UTC().Truncate(oneDay)
	at := func(daysAgo int, version, window, key string, candidateTime time.Duration) publisher.Result {
		return publisher.Result{
			Experiment: "billing", Version: version, Window: window, Key: key, Outcome: publisher.Match,
			Time: today.Add(12*time.Hour - time.Duration(daysAgo)*oneDay), ControlDuration: time.Millisecond, CandidateDuration: candidateTime,
		}
	}
	publishTo(t, location, 50, at(6, "v1", "day", "tenant-1", time.Millisecond), differenceAt("Discount", at(6, "v1", "day", "tenant-1", time.Millisecond)))
	publishTo(t, location, 1000, at(2, "v2", "day", "tenant-1", time.Millisecond))
	publishTo(t, location, 5, differenceAt("Tax", at(2, "v2", "day", "tenant-1", time.Millisecond)))
	publishTo(t, location, 20, differenceAt("Total", at(1, "v2", "night", "tenant-42", 9*time.Millisecond)))
	date := func(daysAgo int) string { return today.AddDate(0, 0, -daysAgo).Format(time.DateOnly) }

	o := penguin(t, "report").want(t, exitOK, "🐧 billing v2\n\n  Verdict   not ready\n", "1,000 match, 25 mismatch", "25, 2.44% of judged runs", `
  RESULTS  FIX CLEARS  CAUSE
       20          20  🐧 value at Total [`+totalFingerprint+`]
                          example   Total: 100 → 101
                          keys      tenant-42 ×20
                          seen      `+date(1)+` 12:00
        5           5  🐧 value at Tax`, `
  `+date(6)+`     100        50     50%  ██████        v1, 🐧 value ×50
  `+date(5)+`       0         0       -
`, `
  `+date(2)+`   1,005         5  0.498%  ▏             v2, 🐧 value ×5
  `+date(1)+`      20        20    100%  ████████████  🐧 value ×20
`, `
   1,005         5  0.498%     1  day
      20        20    100%     1  night
`, "20      20      1ms        9ms     9×  tenant-42\n").without(t, "Discount", "\x1b", " \n")
	colored := penguin(t, "report", "--color", "always").stdout
	withoutAges := regexp.MustCompile(`Last job.*`)
	if plain := regexp.MustCompile("\x1b\\[[\\d;]+m").ReplaceAllString(colored, ""); plain == colored || withoutAges.ReplaceAllString(plain, "") != withoutAges.ReplaceAllString(o.stdout, "") {
		t.Errorf("colour changes the layout:\n%s", colored)
	}
	penguin(t, "report", "--version", "v1").want(t, exitOK, "Discount", "the current version is v2").without(t, "Tax")
	penguin(t, "report", "--since", date(3)).want(t, exitOK, date(2)).without(t, date(6))
	penguin(t, "report", "--version", "v3").want(t, exitTrouble, `["v2" "v1"]`)
	penguin(t, "report", "--format", "markdown").want(t, exitOK, "## 🐧 `billing` `v2`\n", "| 20 | 20 | `🐧 value at Total` `["+totalFingerprint+"]`<br>example: `Total: 100 → 101`")
	got := decoded[struct{ Reports []store.Report }](t, penguin(t, "report", "--format", "json")).Reports
	if len(got) != 1 || got[0].Verdict.Status != ramp.NotReady || len(got[0].Clusters) != 2 || got[0].SlowKeys[0].Key != "tenant-42" {
		t.Errorf("got %+v", got)
	}
}

func TestSeveralExperimentsOrCandidatesGetALineEach(t *testing.T) {
	location := useStore(t)
	startJob(t, location, "billing", ramp.Plan{})
	penguin(t, "report").want(t, exitOK, "not enough evidence", "none yet", "1/1000, step 1 of 8")
	publishTo(t, location, 1, differenceAt("Rank", publisher.Result{Experiment: "search", Candidate: "fast"}), publisher.Result{Experiment: "search", Candidate: "exact", Outcome: publisher.Match})
	penguin(t, "report").want(t, exitOK, "billing v1\n", "search/exact build-", "search/fast build-", "Name an experiment").without(t, "Rank")
	penguin(t, "report", "--all").want(t, exitOK, "🐧 billing v1", "Rank")
	penguin(t, "report", "search").want(t, exitOK, "🐧 search/exact", "🐧 search/fast").without(t, "billing")
	penguin(t, "report", "--candidate", "fast").want(t, exitOK, "search/fast").without(t, "exact", "billing")
	penguin(t, "report", "search", "--candidate", "slow").want(t, exitTrouble, `["exact" "fast"]`)
	penguin(t, "report", "--format", "json").want(t, exitOK, "Rank")
}

func TestALongListOfCausesIsCutUnlessAllAreAskedFor(t *testing.T) {
	location := useStore(t)
	for i := range 13 {
		publishTo(t, location, 13-i, differenceAt(fmt.Sprintf("Field%c", 'A'+i), publisher.Result{Experiment: "billing", Input: "order-7"}))
	}
	penguin(t, "report").want(t, exitOK, "FieldJ", "and 3 more").without(t, "FieldK", "order-7")
	penguin(t, "report", "--all").want(t, exitOK, "FieldM", "order-7").without(t, "add --all")
}

func rendered(t interface{ Fatal(...any) }, source string) string {
	var out bytes.Buffer
	if err := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(goldmarkhtml.WithUnsafe())).Convert([]byte(source), &out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

var anyTag = regexp.MustCompile(`</?(\w*)[^>]*>`)

func TestUsersTextStaysTextInEveryCommand(t *testing.T) {
	const odd = "a|b\\|`c``<i>[d](e) *f* www.example.com\n# g\x1b[2J\u202e"
	location, name := useStore(t), strings.ReplaceAll(odd, "\n", " ")
	startJob(t, location, name, everyCall).call(1, invoice{Total: 1})
	like := publisher.Result{Experiment: name, Version: odd, Key: odd, Window: odd, Input: odd, ControlDuration: time.Millisecond, CandidateDuration: time.Second}
	like.Cause = compare.Cause{Name: odd, Emoji: odd}
	panicked := like
	panicked.Outcome, panicked.Stack, panicked.Reason = publisher.Panic, odd, odd
	publishTo(t, location, 20, differenceAt(odd, like), panicked)
	for _, args := range [][]string{
		{"phantom", "add", compare.Fingerprint(compare.Changed, odd, ""), "-m", odd}, {"ramp", "off", "-m", odd},
		{"phantom", "list"}, {"ramp", "show"}, {"check"}, {"report", "--all"}, {"report", "--all", "--format", "markdown"},
	} {
		o := penguin(t, args...).without(t, "\x1b", "\u202e", "\n# g")
		if o.code == exitTrouble || !strings.Contains(o.stdout, `# g\x1b[2J\u202e`) {
			t.Errorf("%q: %+v", args, o)
		}
	}
	page := rendered(t, penguin(t, "report", "--all", "--format", "markdown").stdout)
	for _, tag := range anyTag.FindAllStringSubmatch(page, -1) {
		if !slices.Contains(strings.Fields("h2 h3 ul li strong code br table thead tbody tr th td"), tag[1]) {
			t.Fatalf("%s is in:\n%s", tag[0], page)
		}
	}
}

func TestAMarkdownCellRendersAsTheTextItWasGiven(t *testing.T) {
	parts := rapid.SampledFrom([]string{"`", "``", "|", `\`, " ", "*", "_", "~~", "<b>", "&amp;", "[a](b)", "![", "www.example.com", "https://example.com", ".", "#", "é", "\n", "x"})
	cell := regexp.MustCompile(`(?s)<td>(.*?)</td>`)
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(parts).Draw(t, "text"), "")
		for _, p := range []phrase{verbatim(text), say(text)} {
			page := rendered(t, "| a | b |\n|---|---|\n| ( "+markdown(p)+" ) | end |\n")
			cells := cell.FindAllStringSubmatch(page, -1)
			if len(cells) != 2 || cells[1][1] != "end" {
				t.Fatalf("the table broke:\n%s", page)
			}
			inner := strings.NewReplacer("<code>", "", "</code>", "").Replace(cells[0][1])
			if anyTag.MatchString(inner) || html.UnescapeString(inner) != "( "+escape(text)+" )" {
				t.Fatalf("%s became %s", markdown(p), cells[0][1])
			}
		}
	})
}

func TestFoldingATrendLosesNoRun(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		trend := store.Trend{Step: rapid.SampledFrom([]time.Duration{time.Minute, time.Hour, oneDay}).Draw(t, "step")}
		start := time.Date(2026, 3, 4, 0, 0, 0, 0, time.UTC)
		for _, gap := range rapid.SliceOfN(rapid.IntRange(1, 8), 1, 50).Draw(t, "gaps") {
			start = start.Add(time.Duration(gap) * trend.Step)
			trend.Buckets = append(trend.Buckets, store.Bucket{Start: start, Outcomes: map[publisher.Outcome]uint64{publisher.Match: 1}})
		}
		rows, _, _ := fold(trend)
		if got := (store.Trend{Buckets: rows}).Sum().Outcomes[publisher.Match]; len(rows) > trendRows || got != uint64(len(trend.Buckets)) {
			t.Fatalf("%d rows hold %d of %d runs", len(rows), got, len(trend.Buckets))
		}
	})
}

func TestPeriodsAndDatesAreReadAsTyped(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"90m": 90 * time.Minute, "1.5h": 90 * time.Minute, "7d": 7 * oneDay, "7 Days": 7 * oneDay, "７ｄ": 7 * oneDay, "1d12h": 36 * time.Hour, "1.5d": 36 * time.Hour,
		"2 weeks": 14 * oneDay, "30 minutes": 30 * time.Minute, "1 hour": time.Hour, "1y": 365 * oneDay, "30": 0, "3 months": 0, "3M": 0, "-1h": 0, "999y": 0, "": 0,
	} {
		if got, err := parsePeriod(text); got != want || (err != nil) != (want == 0) {
			t.Errorf("parsePeriod(%q) = %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"2026-03-04", "2026/3/4", "2026-03-04 00:00 UTC", "2026-03-04t09:00:00+09:00"} {
		if got, err := parseDate(text); err != nil || !got.Equal(time.Date(2026, 3, 4, 0, 0, 0, 0, time.UTC)) {
			t.Errorf("parseDate(%q) = %v, %v", text, got, err)
		}
	}
	if _, err := parseDate("03/04/2026"); err == nil {
		t.Error("a date with two readings was taken")
	}
}

func TestARateIsNeverRoundedToNoneOrAll(t *testing.T) {
	for want, counts := range map[string][2]uint64{"-": {0, 0}, "0%": {0, 5}, "0.00001%": {1, 1e7}, "33.3%": {1, 3}, "99.9%": {99999, 100000}, "100%": {5, 5}} {
		if got := share(counts[0], counts[1]); got != want {
			t.Errorf("share(%v) = %s, want %s", counts, got, want)
		}
	}
}
