package publisher

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/penguin/penguin/internal/figure"
)

// A Report is what is known about one candidate of one experiment.
type Report struct {
	Experiment   string             `json:"experiment"`
	Candidate    string             `json:"candidate,omitempty"`
	Version      string             `json:"version,omitempty"`
	Outcomes     map[Outcome]uint64 `json:"outcomes"`
	Clusters     []Cluster          `json:"clusters"`            // penguins by count, then what was inconclusive, then phantoms
	SlowKeys     []SlowKey          `json:"slow_keys,omitempty"` // those that lost most time first
	MoreSlowKeys int                `json:"more_slow_keys,omitempty"`
}

// An Example is the part of one result that shows a cluster.
type Example struct {
	Time        time.Time    `json:"time"`
	Key         string       `json:"key,omitempty"`
	Input       string       `json:"input,omitempty"`
	Reason      string       `json:"reason,omitempty"`
	Differences []Difference `json:"differences,omitempty"`
	Stack       string       `json:"stack,omitempty"`
}

// addExample appends r to the cluster's examples, less what belongs to other clusters.
func (c *Cluster) addExample(r Result) {
	example := Example{Time: r.Time, Key: r.Key, Input: r.Input}
	if c.Outcome == r.Outcome && c.Outcome != Mismatch {
		example.Reason, example.Stack = r.Reason, r.Stack
	}
	for _, d := range r.Differences {
		if slices.ContainsFunc(c.Findings, d.belongsTo) {
			example.Differences = append(example.Differences, d)
		}
	}
	c.Examples = append(c.Examples, example)
}

func (d Difference) belongsTo(f Finding) bool {
	return (f.Fingerprint == d.Fingerprint || f.Fingerprint == "") && f.Cause.Name == d.Cause.Name && f.Cause.Phantom() == d.Cause.Phantom()
}

// The most that the text shows; the Report itself holds more.
const (
	shownClusters = 50 // of each rank
	shownFindings = 4
	shownWidth    = 200
)

// String returns the report as a table for a terminal, with the latest example of each cluster.
func (r Report) String() string {
	var b strings.Builder
	r.writeTotals(&b)
	for i, heading := range []string{"PENGUINS", "INCONCLUSIVE", "PHANTOMS"} {
		clusters := slices.DeleteFunc(slices.Clone(r.Clusters), func(c Cluster) bool { return rank(c.Outcome) != i })
		writeClusters(&b, heading, clusters)
	}
	r.writeSlowKeys(&b)
	return b.String()
}

func (r Report) writeTotals(b *strings.Builder) {
	total := sum(r.Outcomes)
	b.WriteString(printable(strings.TrimSpace(scope{r.Experiment, r.Candidate}.String() + " " + r.Version)))
	b.WriteString(": " + figure.Grouped(total) + " sampled")
	for _, o := range []Outcome{Match, Mismatch, Panic, OverBudget, Phantom, Inconclusive} {
		if n := r.Outcomes[o]; n > 0 {
			fmt.Fprintf(b, ", %s %s", figure.Grouped(n), strings.ReplaceAll(o.String(), "_", " "))
		}
	}
	b.WriteString("\n")
}

// clusterRow has the text last, because terminals disagree on an emoji's width.
const clusterRow = "%11s %10s  %s\n"

func writeClusters(b *strings.Builder, heading string, clusters []Cluster) {
	if len(clusters) == 0 {
		return
	}
	penguins := clusters[0].Outcome.Penguin()
	fixes := func(text string) string {
		if penguins {
			return text
		}
		return ""
	}
	fmt.Fprintf(b, "\n"+clusterRow, "RESULTS", fixes("FIX CLEARS"), heading)
	for _, c := range clusters[:min(len(clusters), shownClusters)] {
		lead := c.Findings[0]
		fmt.Fprintf(b, clusterRow, figure.Grouped(c.Count), fixes(figure.Grouped(c.Fixes)), lead.String()+printable(bracketed(lead.Fingerprint)))
		for _, line := range c.details() {
			fmt.Fprintf(b, clusterRow, "", "", "   "+clip(printable(line), shownWidth))
		}
	}
	if more := len(clusters) - shownClusters; more > 0 {
		fmt.Fprintf(b, clusterRow, "", "", fmt.Sprintf("and %d more", more))
	}
}

func (c Cluster) details() (lines []string) {
	add := func(label, text string) {
		if text != "" {
			lines = append(lines, fmt.Sprintf("%-8s %s", label, text))
		}
	}
	for _, f := range c.Findings[1:min(len(c.Findings), shownFindings)] {
		add("with", f.String()+bracketed(f.Fingerprint))
	}
	if more := len(c.Findings) - shownFindings; more > 0 {
		add("with", fmt.Sprintf("%d more", more))
	}
	if cause := c.Findings[0].Cause; cause.Expires.IsZero() {
		add("accepted", cause.Reason)
	} else {
		add("accepted", cause.Reason+" (until "+cause.Expires.Format(time.DateOnly)+")")
	}
	if c.Noisy > 0 {
		add("noise", fmt.Sprintf("the control disagreed with itself in %s; to ignore: %s", figure.Grouped(c.Noisy), noiseRules(c.Findings)))
	}
	if n := len(c.Examples); n > 0 {
		latest := c.Examples[n-1]
		add("reason", latest.Reason)
		if len(latest.Differences) > 0 {
			add("example", latest.Differences[0].text())
		}
	}
	var keys []string
	for _, k := range c.Keys {
		keys = append(keys, word(k.Key)+" ×"+figure.Grouped(k.Count))
	}
	add("keys", strings.Join(keys, ", "))
	add("seen", span(c.FirstSeen, c.LastSeen))
	return lines
}

func span(first, last time.Time) string {
	from, to := first.Format(time.DateTime), last.Format(time.DateTime)
	switch day := len(time.DateOnly); {
	case last.IsZero():
		return ""
	case from == to:
		return from
	case from[:day] == to[:day]:
		to = to[day+1:]
	}
	return from + " to " + to
}

func (r Report) writeSlowKeys(b *strings.Builder) {
	if len(r.SlowKeys) == 0 {
		return
	}
	table := tabwriter.NewWriter(b, 11, 0, 1, ' ', tabwriter.AlignRight)
	fmt.Fprint(table, "\nCALLS\tSLOWER\tCONTROL\tCANDIDATE\t  SLOW KEYS\n")
	for _, k := range r.SlowKeys {
		fmt.Fprintf(table, "%s\t%s\t%v\t%v\t  %s\n", figure.Grouped(k.Calls), figure.Grouped(k.Slower), figure.Duration(k.Control), figure.Duration(k.Candidate), word(k.Key))
	}
	if r.MoreSlowKeys > 0 {
		fmt.Fprintf(table, "\t\t\t\t  and %s more\n", figure.Grouped(uint64(r.MoreSlowKeys)))
	}
	table.Flush()
}
