package main

import (
	"slices"
	"strings"

	"github.com/penguin/penguin/internal/render"
	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/publisher/store"
)

// The most that a report shows without --all.
const (
	briefClusters = 10 // of each rank
	briefFindings = 4
	briefBytes    = 160
)

func (p reportPage) causes() {
	var penguins, inconclusive, phantoms []publisher.Cluster
	for _, c := range p.Clusters {
		switch {
		case c.Outcome.Penguin():
			penguins = append(penguins, c)
		case c.Outcome == publisher.Phantom:
			phantoms = append(phantoms, c)
		default:
			inconclusive = append(inconclusive, c)
		}
	}
	p.clusters("Causes", penguins)
	p.clusters("Inconclusive", inconclusive)
	p.clusters("Phantoms", phantoms)
}

func (p reportPage) clusters(heading string, clusters []publisher.Cluster) {
	if len(clusters) == 0 {
		return
	}
	shown := atMost(clusters, briefClusters, p.all)
	var rows []row
	for _, c := range shown {
		r := rowOf(tally(c.Count), tally(c.Fixes), finding(c.Findings[0]))
		r.notes = p.notes(c)
		rows = append(rows, r)
	}
	if more := len(clusters) - len(shown); more > 0 {
		rows = append(rows, rowOf("", "", say("and ", number(more), " more: add --all").in(dim)))
	}
	columns := []string{">Results", ">Fix clears", "Cause"}
	if !clusters[0].Outcome.Penguin() { // there is nothing to clear
		columns = slices.Delete(columns, 1, 2)
		for i := range rows {
			rows[i].cells = slices.Delete(rows[i].cells, 1, 2)
		}
	}
	p.heading(heading)
	p.table(columns, rows)
}

func atMost[T any](list []T, n int, all bool) []T {
	if all {
		return list
	}
	return list[:min(len(list), n)]
}

func finding(f publisher.Finding) phrase {
	if f.Fingerprint == "" {
		return verbatim(f.String())
	}
	return say(verbatim(f.String()), " ", verbatim("["+f.Fingerprint+"]").in(cyan))
}

func (p reportPage) notes(c publisher.Cluster) (notes []fact) {
	shown := atMost(c.Findings, briefFindings, p.all)
	for _, f := range shown[1:] {
		notes = append(notes, factOf("with", finding(f)))
	}
	if more := len(c.Findings) - len(shown); more > 0 {
		notes = append(notes, factOf("with", number(more), " more"))
	}
	notes = append(notes, p.acceptance(c)...)
	if c.Noisy > 0 {
		notes = append(notes, factOf("noise", "the control disagreed with itself in ", count(int(c.Noisy), "result")))
		for _, f := range shown {
			if f.Noise != "" {
				notes = append(notes, factOf("to ignore", verbatim(f.Noise)))
			}
		}
	}
	examples := slices.Clone(c.Examples)
	slices.Reverse(examples)
	for _, e := range atMost(examples, 1, p.all) {
		notes = append(notes, p.example(e)...)
	}
	var keys []phrase
	for _, k := range c.Keys {
		keys = append(keys, say(p.brief(k.Key), " ×", tally(k.Count)))
	}
	if len(keys) > 0 {
		notes = append(notes, factOf("keys", joinPhrases(atMost(keys, 3, p.all), ", ")))
	}
	return append(notes, factOf("seen", between(c.FirstSeen, c.LastSeen)))
}

// acceptance goes by the store's phantoms as they are now, since the cluster
// only knows what held when its results came.
func (p reportPage) acceptance(c publisher.Cluster) []fact {
	lead := c.Findings[0]
	i := slices.IndexFunc(p.Phantoms, func(phantom store.Phantom) bool { return phantom.Fingerprint == lead.Fingerprint })
	switch {
	case i >= 0 && !p.Phantoms[i].Expires.After(p.now):
		return []fact{factOf("expired", moment(p.Phantoms[i].Expires), ": ", p.brief(p.Phantoms[i].Reason))}
	case i >= 0 && c.Outcome != publisher.Phantom:
		return []fact{factOf("accepted", "since ", moment(p.Phantoms[i].Added), "; these results are from before")}
	case i >= 0:
		return []fact{factOf("accepted", p.brief(p.Phantoms[i].Reason), " (until ", moment(p.Phantoms[i].Expires), ")")}
	case !lead.Cause.Expires.IsZero():
		return []fact{factOf("accepted", "when seen: ", p.brief(lead.Cause.Reason))}
	case lead.Cause.Phantom():
		return []fact{factOf("accepted", p.brief(lead.Cause.Reason))}
	}
	return nil
}

func (p reportPage) example(e publisher.Example) (notes []fact) {
	if e.Reason != "" {
		notes = append(notes, factOf("reason", p.brief(e.Reason)))
	}
	for _, d := range atMost(e.Differences, 1, p.all) {
		d.Cause.Emoji = "" // the row has it
		notes = append(notes, factOf("example", p.brief(d.String())))
	}
	if p.all && e.Input != "" {
		notes = append(notes, factOf("input", verbatim(e.Input)))
	}
	if p.all && e.Stack != "" {
		stack := fact{label: "stack"}
		for line := range strings.Lines(e.Stack) {
			stack.lines = append(stack.lines, verbatim(strings.ReplaceAll(strings.TrimRight(line, "\n"), "\t", "  ")))
		}
		notes = append(notes, stack)
	}
	return notes
}

func (p reportPage) brief(text string) phrase {
	if !p.all {
		text = render.Line(text, briefBytes)
	}
	return verbatim(text)
}
