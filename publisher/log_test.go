package publisher_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"go.uber.org/zap/zaptest/observer"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/publisher"
)

func observed(level zapcore.Level) (publisher.Publisher, *observer.ObservedLogs) {
	core, logs := observer.New(level)
	return publisher.Zap(zap.New(core)), logs
}

func heldBack(entries ...observer.LoggedEntry) (total int64) {
	for _, e := range entries {
		n, _ := e.ContextMap()["held_back"].(int64)
		total += n
	}
	return total
}

func TestEachOutcomeHasItsEmojiAndLevel(t *testing.T) {
	for _, c := range []struct {
		result publisher.Result
		level  zapcore.Level
		prefix string
	}{
		{resultOf(), zap.DebugLevel, "✅ allocate: match"},
		{resultOf(finding("Total")), zap.WarnLevel, "🐧 allocate: mismatch, value at Total ["},
		{resultOf(phantom("Total")), zap.InfoLevel, "👻 allocate: phantom at Total ["},
		{bare(publisher.Panic, compare.PanicCause), zap.WarnLevel, "💥 allocate: panic ["},
		{bare(publisher.OverBudget, compare.OverBudgetCause), zap.WarnLevel, "🐢 allocate: over_budget ["},
		{bare(publisher.Inconclusive, compare.InconclusiveCause), zap.InfoLevel, "🎲 allocate: inconclusive ["},
	} {
		p, logs := observed(zap.DebugLevel)
		publish(t, p, 1, c.result)
		e := logs.All()[0]
		if e.Level != c.level || !strings.HasPrefix(e.Message, c.prefix) || e.ContextMap()["outcome"] != c.result.Outcome.String() {
			t.Errorf("got %v %q %v, want %v %q", e.Level, e.Message, e.ContextMap(), c.level, c.prefix)
		}
	}
}

func TestWhatIsNotLoggedAllocatesNothing(t *testing.T) {
	quiet, _ := observed(zap.InfoLevel)
	for _, p := range []publisher.Publisher{quiet, publisher.Slog(slog.New(slog.NewTextHandler(new(bytes.Buffer), nil)))} {
		for _, r := range []publisher.Result{resultOf(), resultOf(finding("A"), finding("B"))} {
			publish(t, p, 3, r)
			if n := testing.AllocsPerRun(100, func() { publish(t, p, 1, r) }); n != 0 {
				t.Errorf("%v: %v allocations", r.Outcome, n)
			}
		}
	}
}

func TestEveryResultIsLoggedOrCounted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, logs := observed(zap.InfoLevel)
		r := resultOf(finding("Total"), finding("Tax"))
		var wg sync.WaitGroup
		for range 4 {
			wg.Go(func() { publish(t, p, 250, r) })
		}
		wg.Wait()
		if first := logs.TakeAll(); len(first) != 3 {
			t.Fatalf("%d lines for a flood, want 3", len(first))
		}
		time.Sleep(time.Minute)
		publish(t, p, 1201, r)
		if next := logs.TakeAll(); len(next) != 1 || heldBack(next...) != 997 {
			t.Fatalf("after a minute: %v", next)
		}
		flush(t, p)
		flush(t, p)
		if last := logs.All(); len(last) != 1 || heldBack(last...) != 1200 || !strings.HasSuffix(last[0].Message, "1,200 more not logged") {
			t.Fatalf("at Flush: %v", last)
		}
	})
}

func TestARareCauseSurvivesAFloodAndZapsSampler(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		core, logs := observer.New(zap.InfoLevel)
		sampling := zap.NewProductionConfig().Sampling
		p := publisher.Zap(zap.New(zapcore.NewSamplerWithOptions(core, time.Second, sampling.Initial, sampling.Thereafter)))
		common := finding("Total")
		publish(t, p, 5000, resultOf(common))
		for i := range 300 { // more than the sampler allows one message
			publish(t, p, 1, resultOf(common, finding(fmt.Sprint("Rare", i))))
		}
		for i := range 300 {
			if logs.FilterMessageSnippet(fmt.Sprintf("also 🐧 value at Rare%d ", i)).Len() != 1 {
				t.Fatalf("Rare%d was not logged once", i)
			}
		}
	})
}

func TestAFloodOfFingerprintsIsBoundedAndHidesNoOtherPath(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, logs := observed(zap.InfoLevel)
		const flood = 20_000
		for i := range flood {
			publish(t, p, 1, resultOf(finding(fmt.Sprintf("Order.Stock.k%d.Qty", i))))
		}
		publish(t, p, 1, resultOf(finding("Order.Total")))
		lines := logs.Len()
		flush(t, p)
		if lines > 600 || logs.FilterMessageSnippet("Order.Total").Len() != 1 || logs.FilterMessageSnippet("Order.Stock.**").Len() != 1 {
			t.Errorf("%d lines, ending in %v", lines, logs.All()[lines-1:])
		}
		if got := int64(lines) + heldBack(logs.All()...); got != flood+1 {
			t.Errorf("%d results accounted for", got)
		}
	})
}

func TestNeitherAPhantomNorAnotherCandidateUsesUpAFingerprint(t *testing.T) {
	p, logs := observed(zap.InfoLevel)
	other := resultOf(finding("Total"))
	other.Candidate = "batched"
	publish(t, p, 10, other)
	publish(t, p, 10, resultOf(phantom("Total")))
	publish(t, p, 1, resultOf(finding("Total")))
	if logs.FilterMessageSnippet("allocate: mismatch").Len() != 1 {
		t.Error(logs.All())
	}
}

func TestAPhantomKeepsShowingFreshExamples(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, logs := observed(zap.InfoLevel)
		r := resultOf(phantom("Total"))
		for day := range 30 {
			r.Key = fmt.Sprint("day", day)
			publish(t, p, 100, r)
			if logs.FilterField(zap.String("key", r.Key)).FilterField(zap.String("accepted", r.Cause.Reason)).Len() == 0 {
				t.Fatalf("no example on day %d", day)
			}
			time.Sleep(24 * time.Hour)
		}
	})
}

func TestOnlyTheFirstMaskedLineSaysHowToReveal(t *testing.T) {
	p, logs := observed(zap.InfoLevel)
	publish(t, p, 1, resultOf(finding("Tax")))
	r := resultOf(finding("Total"), finding("Lines[*].Note"))
	r.Masked, r.Differences[1].Masked = true, true
	publish(t, p, 2, r)
	hinted := logs.FilterFieldKey("hint").All()
	if len(hinted) != 1 || !strings.HasSuffix(hinted[0].ContextMap()["hint"].(string), `experiment.WithMasking(mask.Reveal("Lines[*].Note"))`) {
		t.Error(hinted)
	}
}

type failingSync struct {
	bytes.Buffer
	err error
}

func (w *failingSync) Sync() error { return &os.PathError{Op: "sync", Path: "log", Err: w.err} }

func zapJSON(out ...zapcore.WriteSyncer) publisher.Publisher {
	encoder := zapcore.NewJSONEncoder(zapcore.EncoderConfig{MessageKey: "msg", EncodeDuration: zapcore.NanosDurationEncoder})
	return publisher.Zap(zap.New(zapcore.NewCore(encoder, zapcore.NewMultiWriteSyncer(out...), zap.InfoLevel)))
}

func TestFlushIgnoresOnlyWhatCannotBeSynced(t *testing.T) {
	r, pipe, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	defer pipe.Close()
	flush(t, zapJSON(pipe))
	flush(t, zapJSON(pipe, &failingSync{err: syscall.ENOTTY}))
	err = zapJSON(pipe, &failingSync{err: syscall.ENOSPC}).(publisher.Flusher).Flush(t.Context())
	if !errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EINVAL) {
		t.Errorf("a full disk beside a pipe: %v", err)
	}
}

func onStderr(t *testing.T, write func()) string {
	file, err := os.Create(filepath.Join(t.TempDir(), "stderr"))
	if err != nil {
		t.Fatal(err)
	}
	defer func(old *os.File) { os.Stderr = old; file.Close() }(os.Stderr)
	os.Stderr = file
	write()
	text, err := os.ReadFile(file.Name())
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestUsersTextStaysTextInLogs(t *testing.T) {
	var out bytes.Buffer
	console := zapcore.NewCore(zapcore.NewConsoleEncoder(zap.NewDevelopmentEncoderConfig()), zapcore.AddSync(&out), zap.InfoLevel)
	for _, p := range []publisher.Publisher{
		zapJSON(zapcore.AddSync(&out)),
		publisher.Zap(zap.New(console)),
		publisher.Slog(slog.New(slog.NewTextHandler(&out, nil))),
		publisher.Slog(slog.New(slog.NewJSONHandler(&out, nil))),
		publisher.Zap(nil),
	} {
		out.Reset()
		text := onStderr(t, func() {
			publish(t, p, 5, hostileResult())
			flush(t, p)
		})
		checkStaysText(t, text+out.String())
	}
	checkStaysText(t, onStderr(t, func() {
		publisher.Stderr().With(zap.String(hostile, hostile)).Error(hostile, zap.Error(errors.New(hostile)))
	}))
}

func TestSlogWritesWhatZapDoes(t *testing.T) {
	var viaZap, viaSlog bytes.Buffer
	r := resultOf(finding("Total"), phantom("Tax"))
	r.Labels = map[string]string{"region": "east"}
	publish(t, zapJSON(zapcore.AddSync(&viaZap)), 1, r)
	publish(t, publisher.Slog(slog.New(slog.NewJSONHandler(&viaSlog, nil))), 1, r)
	var want, got map[string]any
	if err := errors.Join(json.Unmarshal(viaZap.Bytes(), &want), json.Unmarshal(viaSlog.Bytes(), &got)); err != nil {
		t.Fatal(err)
	}
	want["level"], want["time"] = "WARN", got["time"]
	if !reflect.DeepEqual(got, want) {
		t.Errorf("slog: %v\nzap:  %v", got, want)
	}
}

func TestANilSlogLoggerMeansTheDefault(t *testing.T) {
	var out bytes.Buffer
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&out, nil)))
	publish(t, publisher.Slog(nil), 1, resultOf(finding("Total")))
	if !strings.Contains(out.String(), "🐧") {
		t.Error(out.String())
	}
}

func TestStderrIsLaidOutForReading(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := resultOf(finding("Lines[*].Price"), phantom("Tax"))
		r.Key, r.Labels, r.Input, r.Stack = "tenant-7", map[string]string{"site": "east 2"}, "{ID: 7}", "main.allocate()\n\tmain.go:12\n"
		want := time.Now().Format(time.DateTime) + ` WARN  🐧 allocate: mismatch, value at Lines[*].Price [` + r.Fingerprint + `]
    🐧 Lines[3].Price: 100 → 101
    👻 Tax: 100 → 101
    input: {ID: 7}
    | main.allocate()
    |     main.go:12
    key=tenant-7 site="east 2" control_time=1.23ms candidate_time=988µs
`
		if got := onStderr(t, func() { publish(t, publisher.Zap(publisher.Stderr()), 1, r) }); got != want {
			t.Errorf("got\n%swant\n%s", got, want)
		}
	})
}
