package main

import (
	"fmt"
	"strings"
)

// A timing is work that has no target, at rising sizes.
type timing struct {
	work      string
	benchmark string // with %s for the size
	sizes     []string
}

func timings() []timing {
	lines, calls, bodies := []string{"1", "1000", "10000"}, []string{"10", "10000", "100000"}, []string{"2KB", "512KB"}
	return []timing{
		{"The floor under a sampled match", "HandOff%s", []string{""}},
		{"`Run`, a match; lines", "Forms/run/%s", lines},
		{"`Wrap`, one difference; lines", "Forms/mismatch/%s", lines},
		{"`Wrap`, lines as the input", "Forms/input/%s", lines},
		{"`Wrap` in the background, until published; lines", "Forms/background/%s", lines},
		{"JSON, one difference", "JSONOneDifference/%s" + ours, []string{"2KB", "1MB"}},
		{"The same with jsondiff", "JSONOneDifference/%s/impl=jsondiff", []string{"2KB", "1MB"}},
		{"Ledger, both sides, the same calls", "LedgerCalls/same-%s" + ours, calls},
		{"Ledger, both sides, all calls different", "LedgerCalls/different-%s" + ours, calls},
		{"SQLite, sampled; rows read", "SQLSampled/sqlite/read-%s" + ours, []string{"1", "10000"}},
		{"PostgreSQL, sampled; rows read", "SQLSampled/pgx/read-%s" + ours, []string{"1", "10000"}},
		{"Handler until published, equal", "HandlerVerdict/%s-equal" + ours, bodies},
		{"Handler until published, JSON all different", "HandlerVerdict/%s-all-different" + ours, bodies},
		{"Proxy, not sampled", "ProxyNotSampled/%s" + ours, bodies},
		{"Proxy, sampled, until published", "ProxySampled/%s", bodies},
		{"Golden capture, for each call", "GoldenCapture/call=%s", []string{"not-sampled", "sampled"}},
		{"The store in a cron job of 100 results", "StoreJob/%s", []string{"sqlite", "postgres"}},
		{"Dashboard page, SQLite", "Dashboard/sqlite/%s/experiment", []string{"small", "large"}},
		{"`penguin report`, SQLite", "Command/report/%s", []string{"small", "large"}},
		{"`penguin diff`; requests", "Command/diff/%s", lines},
		{"`penguin golden audit`; cases", "Command/audit/%s", lines},
	}
}

func (t timing) benchmarks() (names []string) {
	for _, size := range t.sizes {
		names = append(names, fmt.Sprintf(t.benchmark, size))
	}
	return names
}

func timingTable(chosen []timing, rounds []round) string {
	var out strings.Builder
	out.WriteString("| Work | Size: time (bytes allocated) |\n|---|---|\n")
	for _, t := range chosen {
		var cells []string
		for i, name := range t.benchmarks() {
			cells = append(cells, strings.TrimPrefix(t.sizes[i]+": "+cost(name, rounds), ": "))
		}
		out.WriteString("| " + t.work + " | " + strings.Join(cells, " · ") + " |\n")
	}
	return out.String()
}

func cost(benchmark string, rounds []round) string {
	var times, bytes []float64
	for _, r := range rounds {
		took, ok := r[reading{benchmark, seconds}]
		if !ok {
			return "not measured"
		}
		times, bytes = append(times, took), append(bytes, r[reading{benchmark, "B/op"}])
	}
	if median(bytes) == 0 {
		return withUnit(median(times), "s")
	}
	return withUnit(median(times), "s") + " (" + withUnit(median(bytes), "B") + ")"
}
