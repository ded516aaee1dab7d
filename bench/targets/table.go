package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
)

const seconds = "sec/op"

// A target is one row of the table.
type target struct {
	work, measure string
	benchmarks    []string // Penguin's first
	unit          string
	value         func(readings []float64) float64 // in the order of benchmarks
	limit         float64
	atLeast       bool
}

func table(chosen []target, rounds []round) string {
	var out strings.Builder
	out.WriteString("| Work | Time | Measure | Target | Median | Range | |\n|---|---|---|---|---|---|---|\n")
	for _, t := range chosen {
		out.WriteString("| " + strings.Join(t.row(rounds), " | ") + " |\n")
	}
	return out.String()
}

func (t target) row(rounds []round) []string {
	goal := "≤ " + number(t.limit)
	if t.atLeast {
		goal = "≥ " + number(t.limit)
	}
	var values, times []float64
	for _, r := range rounds {
		readings := make([]float64, len(t.benchmarks))
		for i, name := range t.benchmarks {
			var ok bool
			if readings[i], ok = r[reading{name, t.unit}]; !ok {
				return []string{t.work, "", t.measure, goal, "", "", "not measured"}
			}
		}
		values, times = append(values, t.value(readings)), append(times, r[reading{t.benchmarks[0], seconds}])
	}
	value, verdict, took := median(values), "met", ""
	if t.atLeast && value < t.limit || !t.atLeast && value > t.limit {
		verdict = "**missed**"
	}
	if t.unit == seconds {
		took = withUnit(median(times), "s")
	}
	return []string{t.work, took, t.measure, goal, number(value), number(slices.Min(values)) + "–" + number(slices.Max(values)), verdict}
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func withUnit(v float64, unit string) string {
	scaled, prefix := humanize.ComputeSI(v)
	return number(scaled) + " " + prefix + unit
}

func number(v float64) string {
	if v >= 100 {
		return fmt.Sprintf("%.0f", v)
	}
	return fmt.Sprintf("%.3g", v)
}
