// Command targets measures each speed target and prints the tables in docs/speed.md.
//
// The benchmarks' own lines go to standard error, in a form that benchstat reads.
package main

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/perf/benchfmt"
)

func main() {
	rounds := flag.Int("rounds", 5, "how often to measure each target")
	benchtime := flag.String("benchtime", "500ms", "how long to run each benchmark in a round")
	only := flag.String("only", "", "measure only the work whose name holds this `text`")
	flag.Parse()
	unwanted := func(work string) bool { return !strings.Contains(strings.ToLower(work), strings.ToLower(*only)) }
	chosen := slices.DeleteFunc(targets(), func(t target) bool { return unwanted(t.work) })
	others := slices.DeleteFunc(timings(), func(t timing) bool { return unwanted(t.work) })
	var benchmarks []string
	for _, t := range chosen {
		benchmarks = append(benchmarks, t.benchmarks...)
	}
	for _, t := range others {
		benchmarks = append(benchmarks, t.benchmarks()...)
	}
	log.SetFlags(0)
	if len(benchmarks) == 0 || *rounds < 1 {
		log.Fatalf("nothing to measure with -only %q and -rounds %d", *only, *rounds)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	measured, err := measure(ctx, benchmarks, *rounds, *benchtime)
	stop()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(table(chosen, measured), "\n", timingTable(others, measured))
}

// A round holds one reading of each benchmark, by name and unit.
type round map[reading]float64

type reading struct{ benchmark, unit string }

// measure runs whole rounds, so that the parts of a ratio are taken moments apart.
func measure(ctx context.Context, benchmarks []string, rounds int, benchtime string) ([]round, error) {
	dir, err := os.MkdirTemp("", "penguin-bench-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	binary := filepath.Join(dir, "bench.exe")
	if out, err := exec.CommandContext(ctx, "go", "test", "-c", "-o", binary, "github.com/penguin/penguin/bench").CombinedOutput(); err != nil {
		return nil, fmt.Errorf("building the benchmarks: %w\n%s", err, out)
	}
	measured := make([]round, rounds)
	for i := range measured {
		var out bytes.Buffer
		run := exec.CommandContext(ctx, binary, "-test.run=^$", "-test.benchmem", "-test.benchtime="+benchtime, "-test.bench="+pattern(benchmarks))
		run.Stdout, run.Stderr = io.MultiWriter(&out, os.Stderr), os.Stderr
		if err := run.Run(); err != nil {
			return nil, fmt.Errorf("running the benchmarks: %w", err)
		}
		if measured[i], err = parse(&out); err != nil {
			return nil, err
		}
	}
	return measured, nil
}

func pattern(benchmarks []string) string {
	var names []string
	for _, name := range benchmarks {
		names = append(names, "^Benchmark"+strings.ReplaceAll(regexp.QuoteMeta(name), "/", "$/^")+"$")
	}
	return strings.Join(names, "|")
}

var processors = regexp.MustCompile(`-\d+$`)

func parse(r io.Reader) (round, error) {
	readings, lines := round{}, benchfmt.NewReader(r, "benchmarks")
	for lines.Scan() {
		if result, ok := lines.Result().(*benchfmt.Result); ok {
			for _, v := range result.Values {
				readings[reading{processors.ReplaceAllString(result.Name.String(), ""), v.Unit}] = v.Value
			}
		}
	}
	return readings, lines.Err()
}
