package golden_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/experiment/golden"
	"github.com/penguin/penguin/experiment/golden/internal/hook"
	"github.com/penguin/penguin/experiment/ledger"
	_ "github.com/penguin/penguin/internal/testseed"
	"github.com/penguin/penguin/mask"
)

// A till sells, through the ledger. Its fields are the ways to get that wrong.
type till struct {
	real                           *int // how many calls were really made
	surcharge, overcharge          int
	skipAudit, readTax, auditFirst bool
}

type receipt struct {
	Total, Payment int
	Serial         uint64
	At             time.Time
}

func (k till) sell(ctx context.Context, quantity int) (r receipt, err error) {
	world := func(answer int) func(context.Context) (int, error) {
		return func(context.Context) (int, error) {
			if k.real != nil {
				*k.real++
			}
			return answer, nil
		}
	}
	audit := func(now bool) {
		if now && !k.skipAudit {
			_, _ = ledger.Write(ctx, "audit", quantity, world(0))
		}
	}
	audit(k.auditFirst)
	price, _ := ledger.Read(ctx, "price", "SKU-1", world(30))
	if k.readTax {
		if _, err := ledger.Read(ctx, "tax", nil, world(8)); err != nil {
			return r, err
		}
	}
	r.Payment, _ = ledger.Write(ctx, "charge", price*quantity+k.overcharge, world(900+quantity))
	audit(!k.auditFirst)
	r.Total, r.Serial, r.At = price*quantity+k.surcharge, ledger.Rand(ctx).Uint64N(1000), ledger.Now(ctx)
	return r, nil
}

func TestReplayAnswersFromTheFileAndNamesEachWayOfDiffering(t *testing.T) {
	dir := captured(t, till{}.sell, 1, 2)
	t.Setenv("PENGUIN_KEY", "")
	before := contents(t, dir)
	for _, c := range []struct {
		till
		option        golden.ReplayOption
		summary, text string
	}{
		{till{}, nil, "2 match", ""},
		{till{surcharge: 1}, nil, "2 mismatch", "Total: 30 → 31"},
		{till{overcharge: 1}, nil, "2 mismatch", "(calls).charge[1]: 30 → 31"},
		{till{skipAudit: true}, nil, "2 mismatch", "(calls).audit[2]"},
		{till{auditFirst: true}, nil, "2 mismatch", "call 2 became call 0"},
		{till{auditFirst: true}, golden.Unordered(), "2 match", ""},
		{till{readTax: true}, golden.WritesOnly(), "2 cannot replay", "no answer for: tax"},
		{till{readTax: true}, golden.WithRules(compare.Ignore(compare.At("**"))), "2 cannot replay", "tax"},
		{till{surcharge: 1}, golden.WithRules(compare.Ignore(compare.At("Total"))), "2 match", ""},
		{till{surcharge: 1}, golden.WithRules(compare.Phantom("rounding", compare.At("Total"))), "2 phantom", ""},
		{till{overcharge: 1}, golden.WithRules(compare.Ignore(compare.At("(calls)"), compare.At("Payment"))), "2 cannot replay", "charge"},
	} {
		c.real = new(0)
		report := summarized(t, "2 cases: "+c.summary)(golden.Replay(t.Context(), dir, c.sell, c.option))
		if mentions(t, report, c.text); report.OK() != (c.text == "") || *c.real != 0 {
			t.Errorf("%+v: OK is %v after %d real calls", c.till, report.OK(), *c.real)
		}
	}
	if !maps.Equal(before, contents(t, dir)) {
		t.Error("replaying changed the folder")
	}
}

func TestWhatAFunctionDoesToItsInputIsPinned(t *testing.T) {
	add := func(n int) func(context.Context, []int) (bool, error) {
		return func(_ context.Context, in []int) (bool, error) { in[0] += n; return true, nil }
	}
	for _, was := range []int{0, 1} {
		dir := captured(t, add(was), []int{5})
		summarized(t, "1 case: 1 match")(golden.Replay(t.Context(), dir, add(was)))
		mentions(t, summarized(t, "1 case: 1 mismatch")(golden.Replay(t.Context(), dir, add(1-was))), "(input)[0]")
		summarized(t, "1 case: 1 match, 1 rewritten")(golden.Replay(t.Context(), dir, add(1-was), golden.Approve("all")))
		summarized(t, "1 case: 1 match")(golden.Replay(t.Context(), dir, add(1-was)))
	}
}

func TestAPanicGoexitOrHangFailsOnlyItsOwnCase(t *testing.T) {
	dir := captured(t, double, 1, 2, 3, 4, 5)
	synctest.Test(t, func(t *testing.T) { replayBadCode(t, dir) })
}

func replayBadCode(t *testing.T, dir string) {
	hang := make(chan struct{})
	defer close(hang)
	report := summarized(t, "5 cases: 2 match, 2 panic, 1 over budget")(golden.Replay(t.Context(), dir, func(ctx context.Context, n int) (int, error) {
		switch n {
		case 1:
			panic("out of range")
		case 2:
			runtime.Goexit()
		case 3:
			<-hang
		}
		return double(ctx, n)
	}, golden.WithBudget(500*time.Millisecond), golden.Approve("all")))
	mentions(t, report, "panic: out of range", "replay_test.go", "Goexit", "did not return within 500ms")

	summarized(t, "5 cases: 3 over budget, 2 cannot replay")(golden.Replay(t.Context(), dir,
		func(context.Context, int) (int, error) { <-hang; return 0, nil }, golden.WithBudget(time.Millisecond)))
}

func TestACancelledReplayIsNotOK(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	eachCase := hook.EachCase.(func(func(string, func() golden.Result)) golden.ReplayOption)
	report, err := golden.Replay(ctx, captured(t, double, 1, 2), double, eachCase(func(_ string, replay func() golden.Result) {
		replay()
		cancel()
	}))
	if report.OK() || !errors.Is(err, context.Canceled) {
		t.Error(report, err)
	}
}

func TestAMissingOrEmptyFolderAndBadOptionsAreNamed(t *testing.T) {
	dir := captured(t, double, 1)
	fails := func(want string) func(golden.Report, error) {
		return func(report golden.Report, err error) {
			t.Helper()
			if mentions(t, err, want); report.OK() {
				t.Error("the report is OK")
			}
		}
	}
	_, err := golden.Replay(t.Context(), "no/such", double)
	if mentions(t, err, `"no/such" is missing`); !errors.Is(err, fs.ErrNotExist) {
		t.Error(err)
	}
	fails("is empty")(golden.Replay(t.Context(), t.TempDir(), double))
	fails("such as cases, are not searched")(golden.Replay(t.Context(), filepath.Dir(dir), double))
	fails("Totl")(golden.Replay(t.Context(), dir, till{}.sell, golden.WithRules(compare.Ignore(compare.At("Totl")))))
	fails("WithBudget")(golden.Replay(t.Context(), dir, double, golden.WithBudget(0)))
	fails("is nil")(golden.Replay[int, int](t.Context(), dir, nil))
}

func TestABadFileIsNamedAndTheOthersAreReplayed(t *testing.T) {
	dir := captured(t, double, 1)
	_, text := onlyFile(t, dir)
	for want, bad := range map[string]string{
		"damaged: line":          text[:len(text)/2],
		"newer format version 2": strings.Replace(text, `"penguin_case": 1`, `"penguin_case": 2, "novelty": 1`, 1),
	} {
		must(t, os.WriteFile(filepath.Join(dir, "bad.json"), []byte(bad), 0o600))
		report, err := golden.Replay(t.Context(), dir, double, golden.Approve("all"))
		if mentions(t, err, "bad.json", want); report.OK() || report.Summary() != "2 cases: 1 match, 1 unreadable" {
			t.Error(report)
		}
	}
}

func TestCasesOfAnotherShapeCannotBeReplayed(t *testing.T) {
	dir := captured(t, double, 1)
	text := func(_ context.Context, n int) (string, error) { return fmt.Sprint(n), nil }
	mentions(t, summarized(t, "1 case: 1 cannot replay")(golden.Replay(t.Context(), dir, func(context.Context, string) (int, error) { return 0, nil })), "the input does not fit")
	mentions(t, summarized(t, "1 case: 1 cannot replay")(golden.Replay(t.Context(), dir, text)), "the output does not fit")
	summarized(t, "1 case: 1 match, 1 rewritten")(golden.Replay(t.Context(), dir, text, golden.Approve("all")))
}

type quotaError struct{ Left int }

func (e *quotaError) Error() string { return fmt.Sprint("quota_", e.Left) }

type coupon struct{ percent uint8 }

func TestErrorsAndTypesInInterfacesComeBackAsThemselves(t *testing.T) {
	known := []golden.TypeOption{golden.WithSentinels(errSoldOut), golden.WithType[quotaError](), golden.WithType[coupon]()}
	classify := func(ctx context.Context, i int) (string, error) {
		answer, err := ledger.Read(ctx, "look", i, func(context.Context) (any, error) {
			return []any{int64(1), coupon{5}, nil}[i], []error{fmt.Errorf("look:%w", sql.ErrNoRows), errSoldOut, &quotaError{3}}[i]
		})
		_, quota := errors.AsType[*quotaError](err)
		return fmt.Sprintf("%T/%v/%v/%v", answer, errors.Is(err, sql.ErrNoRows), errors.Is(err, errSoldOut), quota), err
	}
	r := newRig(t, known[0], known[1], known[2])
	for i := range 3 {
		_, _ = golden.Capture(r.Recorder, classify)(t.Context(), i)
	}
	dir := r.closeWith(golden.Stats{Saved: 3})
	summarized(t, "3 cases: 3 match")(golden.Replay(t.Context(), dir, classify, known[0], known[1], known[2]))
	mentions(t, summarized(t, "3 cases: 1 match, 2 cannot replay")(golden.Replay(t.Context(), dir, classify)), "golden.WithSentinels", "golden.WithType")
}

type awkward struct {
	Signed   int64
	Unsigned uint64
	Float    float64
	Bytes    []byte
	At       time.Time
	ByPair   map[[2]int8]string
	Any      []any
	hidden   *string
}

func TestADroppedCallShowsArgumentsOfAnUnknownTypeAsTheyAreStored(t *testing.T) {
	type code int
	r := newRig(t, golden.WithType[code]())
	_, _ = golden.Capture(r.Recorder, func(ctx context.Context, n int) (int, error) {
		return ledger.Write(ctx, "notify", struct{ Code, Password any }{code(7), "hunter"}, func(ctx context.Context) (int, error) { return double(ctx, n) })
	})(t.Context(), 1)
	report := summarized(t, "1 case: 1 mismatch")(golden.Replay(t.Context(), r.closeWith(golden.Stats{Saved: 1}), double))
	mentions(t, report, `(calls).notify[0]: missing "{\"Code\":{\"$golden_test.code\":7},\"Password\":\"<secret>\"}"`)
}

func TestGeneratedValuesSurviveTheDisk(t *testing.T) {
	bytes := rapid.OneOf(rapid.Just([]byte(nil)), rapid.SliceOf(rapid.Byte()))
	text := rapid.OneOf(rapid.String(), rapid.Map(bytes, func(b []byte) string { return string(b) }))
	values := rapid.Custom(func(t *rapid.T) awkward {
		return awkward{
			Signed: rapid.Int64().Draw(t, ""), Unsigned: rapid.Uint64().Draw(t, ""), Bytes: bytes.Draw(t, ""),
			Float:  rapid.OneOf(rapid.Float64(), rapid.Just(math.NaN()), rapid.Just(math.Inf(-1))).Draw(t, ""),
			At:     time.Unix(rapid.Int64Range(-1e10, 1e10).Draw(t, ""), 7).In(time.FixedZone("", 900*rapid.IntRange(-48, 56).Draw(t, ""))),
			ByPair: rapid.MapOfN(rapid.Make[[2]int8](), text, 0, 3).Draw(t, ""),
			Any:    rapid.SliceOfN(rapid.OneOf(rapid.Int32().AsAny(), text.AsAny(), bytes.AsAny(), rapid.Float32().AsAny()), 0, 4).Draw(t, ""),
			hidden: rapid.Ptr(text, true).Draw(t, ""),
		}
	})
	var originals []awkward
	r := newRig(t, golden.WithMasking(mask.Reveal(".", "(calls)")))
	fetch := func(ctx context.Context, i int) (awkward, error) {
		return ledger.Read(ctx, "fetch", originals[i], func(context.Context) (awkward, error) { return originals[i], nil })
	}
	for i := range 100 {
		originals = append(originals, values.Example(i))
		_, _ = golden.Capture(r.Recorder, fetch)(t.Context(), i)
	}
	dir := r.closeWith(golden.Stats{Saved: 100})
	summarized(t, "100 cases: 100 match")(golden.Replay(t.Context(), dir, func(ctx context.Context, i int) (awkward, error) {
		answer, err := fetch(ctx, i)
		if diff := compare.Values(originals[i], answer); !diff.Equal() {
			t.Error(diff)
		}
		return originals[i], err
	}))
}

func TestAWriteThatLostItsContextIsNeitherCapturedNorMadeInAReplay(t *testing.T) {
	made := 0
	careless := func(ctx context.Context, n int) (int, error) {
		_, _ = ledger.Write(context.Background(), "charge", n, func(context.Context) (int, error) { made++; return 0, nil })
		return double(ctx, n)
	}
	report := summarized(t, "1 case: 1 cannot replay")(golden.Replay(t.Context(), captured(t, double, 1), careless))
	if mentions(t, report, "without its context"); made != 0 {
		t.Error("the write was made")
	}
	r := newRig(t)
	if _, _ = golden.Capture(r.Recorder, careless)(t.Context(), 1); made != 1 {
		t.Errorf("the write was made %d times", made)
	}
	r.closeWith(golden.Stats{Incomplete: 1})
	mentions(t, r.log(), "without its context")
}
