package publisher_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"go.uber.org/zap/zapcore"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/publisher"
)

func noise(pattern string) publisher.Finding {
	f := finding(pattern)
	f.Noise = fmt.Sprintf("compare.Ignore(compare.At(%q))", pattern)
	return f
}

func onlyNoise(pattern string) publisher.Result {
	r := resultOf(noise(pattern))
	r.Outcome, r.Cause = publisher.Inconclusive, compare.InconclusiveCause
	return r
}

func TestNoiseIsNoPenguinAndStandsInTheWayOfNoFix(t *testing.T) {
	s := publisher.NewSummary()
	publish(t, s, 900, onlyNoise("ID"))
	publish(t, s, 7, resultOf(finding("Tax"), noise("ID")))
	publish(t, s, 5, resultOf(finding("Net"), noise("At"))) // always together, yet two things
	publish(t, s, 20, onlyNoise("Price"))
	publish(t, s, 2, resultOf(finding("Price")))
	var got []string
	for _, c := range s.Reports()[0].Clusters {
		got = append(got, fmt.Sprint(c.Findings[0].Pattern, " ", c.Outcome, c.Count, c.Fixes, c.Noisy))
	}
	want := []string{"Price mismatch 22 2 20", "Tax mismatch 7 7 0", "Net mismatch 5 5 0", "ID inconclusive 907 0 907", "At inconclusive 5 0 5"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestNoiseCrowdsNoPenguinOutOfTheLog(t *testing.T) {
	p, logs := observed(zapcore.InfoLevel)
	publish(t, p, 100, onlyNoise("Price"))
	publish(t, p, 1, resultOf(finding("Price")))
	var got []string
	for _, line := range logs.All() {
		got = append(got, strings.Fields(line.Message)[0])
	}
	if want := []string{"🎲", "🎲", "🎲", "🐧"}; !slices.Equal(got, want) {
		t.Errorf("got lines %q, want %q", got, want)
	}
}

func TestEverNewReasonsForBeingInconclusiveAreNoFlood(t *testing.T) {
	log, logs := observed(zapcore.InfoLevel)
	s := publisher.NewSummary()
	for i := range 1000 {
		class := fmt.Sprint("reason ", i)
		r := bare(publisher.Inconclusive, compare.InconclusiveCause)
		r.Findings = []publisher.Finding{{Fingerprint: compare.Fingerprint("inconclusive", "", class), Kind: "inconclusive", Class: class, Cause: r.Cause, Count: 1}}
		publish(t, log, 1, r)
		publish(t, s, 1, r)
	}
	clusters := s.Reports()[0].Clusters
	if logs.Len() != 32+3 || len(clusters) != 33 || clusters[0].Count != 1000-32 || clusters[0].Findings[0].String() != "🎲 inconclusive (other reasons)" {
		t.Errorf("got %d lines and %d clusters, led by %+v", logs.Len(), len(clusters), clusters[0])
	}
}
