package steering

import (
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/penguin/penguin/sampler"
	"github.com/penguin/penguin/sampler/ramp"
)

// timeline plays one candidate's batches against a plan.
type timeline struct {
	*testing.T
	plan     Plan
	state    State
	version  string
	progress Progress
	now      time.Time
}

func start(t *testing.T, plan Plan, number int) *timeline {
	l := &timeline{T: t, plan: plan, version: "v1", now: time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)}
	plan.Adopt(&l.state, l.now)
	l.move(ramp.ToStep(number))
	return l
}

func (l *timeline) move(m ramp.Move) {
	l.Helper()
	if _, err := l.plan.Apply(&l.state, m, "test", l.now); err != nil {
		l.Fatal(err)
	}
}

func (l *timeline) batchAt(revision int64, after time.Duration, runs ramp.Runs) {
	l.now = l.now.Add(after)
	l.plan.Observe(&l.progress, l.state, revision, runs, l.now)
	l.plan.Steer(&l.state, l.version, true, []*Progress{&l.progress}, l.now)
}

func (l *timeline) batch(after time.Duration, runs ramp.Runs) {
	l.batchAt(l.state.Revision, after, runs)
}

func (l *timeline) release(version string) { l.version, l.progress = version, l.progress.Next() }

func (l *timeline) expect(step string) {
	l.Helper()
	if got := l.state.Step.String(); got != step {
		l.Fatalf("at %s (%s), want %s", got, l.state.Reason, step)
	}
}

func window(t *testing.T, text string) sampler.Window {
	w, err := sampler.ParseWindow(text)
	if err != nil {
		t.Fatal(err)
	}
	return w
}

var hourly = Plan{RaiseAfter: time.Hour}

func TestRisesOnlyWithTimeAndCleanJudgedRuns(t *testing.T) {
	l := start(t, hourly, 1)
	l.batch(0, ramp.Runs{Matches: 19})
	l.batch(2*time.Hour, ramp.Runs{Inconclusive: 1000})
	l.expect("1/1000")
	l.batch(0, ramp.Runs{Phantoms: 1})
	l.expect("1/500")
	l.batch(0, ramp.Runs{Matches: 100})
	l.batch(59*time.Minute, ramp.Runs{})
	l.batch(time.Minute, ramp.Runs{Mismatches: 1})
	l.expect("1/500")

	l = start(t, Plan{}, 1)
	l.batch(0, ramp.Runs{Matches: 1e6})
	l.batch(1000*time.Hour, ramp.Runs{})
	l.expect("1/1000")
}

func TestNewVersionStartsTheStepAfresh(t *testing.T) {
	l := start(t, hourly, 1)
	l.batch(0, ramp.Runs{Matches: 100})
	l.release("v2")
	l.batch(2*time.Hour, ramp.Runs{Matches: 100})
	l.expect("1/1000")
	l.batch(time.Hour, ramp.Runs{})
	l.expect("1/500")
}

func TestPanicsCostOneStepAndHoldUntilTheNextVersion(t *testing.T) {
	l := start(t, hourly, 4)
	before := l.state.Revision
	for range 50 { // machines that all sampled at the old step
		l.batchAt(before, 0, ramp.Runs{Matches: 10, Panics: 1})
	}
	l.batch(0, ramp.Runs{Matches: 1e5})
	l.batch(9*time.Hour, ramp.Runs{})
	l.expect("1/100")
	if v := l.plan.Judge(l.state, "v1", Evidence{Runs: ramp.Runs{Matches: 1e6}}); v.Status != ramp.NotReady {
		t.Errorf("held by a guard, yet %v", v)
	}
	for range 3 {
		l.batch(0, ramp.Runs{Panics: 1})
	}
	l.expect("off")
	l.release("v2")
	l.batch(0, ramp.Runs{})
	l.expect("1/1000")
}

func TestWhatAPersonLoweredStaysDown(t *testing.T) {
	for move, want := range map[*ramp.Move]string{new(ramp.Down()): "1/500", new(ramp.Off()): "off"} {
		l := start(t, hourly, 3)
		l.move(*move)
		l.release("v2")
		l.batch(0, ramp.Runs{Matches: 100})
		l.batch(9*time.Hour, ramp.Runs{})
		l.expect(want)
	}
}

func TestGuardsSeeABadHourAfterGoodMonths(t *testing.T) {
	for _, bad := range []ramp.Runs{{Matches: 95, Mismatches: 5}, {Matches: 90, Overruns: 10}} {
		l := start(t, Plan{}, 8)
		l.batch(0, ramp.Runs{Matches: 1e9})
		l.batch(0, ramp.Runs{Matches: 999, Mismatches: 1})
		l.expect("100%")
		for i := 0; i < 3 && l.state.Number == 8; i++ {
			l.batch(time.Minute, bad)
		}
		l.expect("1/2")
	}
}

func TestSteadyRateNeverLowersTheRamp(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, rate := range []float64{0.001, 0.02, 0.3, 1} {
		l := start(t, Plan{}, 8)
		for range 3000 {
			var runs ramp.Runs
			for range 50 {
				if random.Float64() < rate {
					runs.Mismatches++
				} else {
					runs.Matches++
				}
			}
			l.batch(time.Minute, runs)
		}
		l.expect("100%")
	}
}

func TestMovesWalkTheStepsAlsoFromBetweenThem(t *testing.T) {
	l := start(t, Plan{}, 1)
	for _, c := range []struct {
		move ramp.Move
		want string
	}{
		{ramp.Down(), "off"}, {ramp.Up(), "1/1000"}, {ramp.ToProbability(0.3), "30%"}, {ramp.Down(), "1/5"}, {ramp.ToProbability(0.3), "30%"},
		{ramp.Up(), "1/3"}, {ramp.ToProbability(1e-4), "1/10000"}, {ramp.Up(), "1/1000"}, {ramp.ToProbability(0), "off"}, {ramp.ToStep(8), "100%"},
	} {
		l.move(c.move)
		l.expect(c.want)
	}
	for _, bad := range []ramp.Move{ramp.Up(), ramp.ToStep(9), ramp.ToStep(-1), ramp.ToProbability(2), ramp.ToProbability(math.NaN()), {}} {
		if _, err := l.plan.Apply(&l.state, bad, "why", l.now); err == nil {
			t.Errorf("a bad move led to %v", l.state.Step)
		}
	}
	if _, err := l.plan.Apply(&l.state, ramp.Down(), " ", l.now); err == nil {
		t.Error("a move without a reason was made")
	}
}

func TestEditedPlanNeverRaisesTheProbability(t *testing.T) {
	l := start(t, Plan{}, 7)
	l.plan = Plan{Steps: ramp.Steps(sampler.Window{}, 0.1, 0.9)}
	l.plan.Adopt(&l.state, l.now)
	l.expect("1/2")
	l.move(ramp.Up())
	l.expect("90%")
	l.plan = Plan{Steps: ramp.Steps(sampler.Window{}, 0.1, 0.2)}
	l.plan.Adopt(&l.state, l.now)
	l.expect("1/5")
}

func TestOfficeHoursAloneAreNotEnough(t *testing.T) {
	plan := Plan{Steps: append(ramp.Steps(window(t, "Mon-Fri 9-17 UTC"), 0.5), ramp.Step{Probability: 0.5})}
	l, clean := start(t, plan, 1), Evidence{Runs: ramp.Runs{Matches: 1e6}}
	if v := plan.Judge(l.state, "v1", clean); v.Status != ramp.NotEnoughEvidence {
		t.Error(v)
	}
	l.move(ramp.Up())
	clean.Windows = map[string]WindowEvidence{"day": {clean.Runs, 30}}
	if v := plan.Judge(l.state, "v1", clean); v.Status != ramp.NotEnoughEvidence || !strings.Contains(v.String(), `"night"`) {
		t.Errorf("before the first night: %v", v)
	}
	clean.Windows["night"] = WindowEvidence{ramp.Runs{Matches: 100}, 1}
	if v := plan.Judge(l.state, "v1", clean); v.Status != ramp.Ready {
		t.Error(v)
	}
}

func TestStickyRampIsProvenAtItsLastStep(t *testing.T) {
	plan, clean := Plan{Sticky: true}, ramp.Runs{Matches: 1e6}
	for _, c := range []struct {
		number int
		step   ramp.Runs
		want   ramp.Status
	}{{7, clean, ramp.NotEnoughEvidence}, {8, ramp.Runs{Matches: 10}, ramp.NotEnoughEvidence}, {8, ramp.Runs{Matches: 7000}, ramp.Ready}} {
		if v := plan.Judge(start(t, plan, c.number).state, "v1", Evidence{Runs: clean, Step: c.step}); v.Status != c.want {
			t.Errorf("%+v: %v", c, v)
		}
	}
}

func TestWorseReleaseCostsOneStep(t *testing.T) {
	l := start(t, Plan{}, 8)
	l.batch(0, ramp.Runs{Matches: 1e5})
	l.release("v2")
	l.batch(0, ramp.Runs{Matches: 3})
	l.release("v3")
	for range 20 {
		l.batch(time.Minute, ramp.Runs{Matches: 70, Mismatches: 30})
	}
	l.expect("1/2")
	l.release("v4") // no better, and no worse
	l.batch(0, ramp.Runs{})
	l.batch(time.Minute, ramp.Runs{Matches: 700, Mismatches: 300})
	l.expect("1/2")
}

func TestAlarmStandsUntilAPersonRaisesTheRamp(t *testing.T) {
	l := start(t, Plan{}, 8)
	status := func(after string, want ramp.Status) {
		t.Helper()
		if v := l.plan.Judge(l.state, "v1", Evidence{Runs: ramp.Runs{Matches: 1e9}}); v.Status != want || want == ramp.NotReady && !strings.Contains(v.String(), "mismatches rose") {
			t.Errorf("after %s: %v", after, v)
		}
	}
	l.move(ramp.Down())
	l.batch(0, ramp.Runs{Matches: 1e9})
	for range 5 {
		l.batch(time.Minute, ramp.Runs{Matches: 70, Mismatches: 30})
	}
	l.expect("1/3")
	status("a rise under a person's hold", ramp.NotReady)
	l.plan.Steer(&l.state, "v0", false, []*Progress{{Revision: l.state.Revision, Step: ramp.Runs{Panics: 1}}}, l.now)
	l.expect("1/5")
	status("an old version's panic", ramp.NotReady)
	l.plan = Plan{Steps: ramp.Steps(sampler.Window{}, 0.01, 0.1)}
	l.plan.Adopt(&l.state, l.now)
	status("an edit of the plan", ramp.NotReady)
	l.move(ramp.Off())
	status("off", ramp.NotReady)
	l.move(ramp.Up())
	status("up", ramp.Ready)
}

func TestRunsFromAnEarlierStepEarnNoRise(t *testing.T) {
	l := start(t, hourly, 1)
	before := l.state.Revision
	for range 20 {
		l.batchAt(before, time.Hour, ramp.Runs{Matches: 100})
	}
	l.expect("1/500")
	l.batchAt(before, 0, ramp.Runs{Panics: 1})
	l.expect("1/1000")
}

func TestUpFromBetweenStepsNeverGoesDown(t *testing.T) {
	l := start(t, Plan{Steps: append(ramp.Steps(window(t, "Mon UTC"), 0.1), ramp.Steps(sampler.Window{}, 0.1, 0.9996, 1)...)}, 1)
	l.move(ramp.ToProbability(0.3))
	l.expect("30%")
	l.move(ramp.Up())
	l.move(ramp.Up())
	if l.plan.Adopt(&l.state, l.now); l.state.Number != 4 {
		t.Errorf("at step %d", l.state.Number)
	}
}

func TestBadPlansSayWhatIsWrong(t *testing.T) {
	for want, plan := range map[string]Plan{
		"write 1.0/1000": {Steps: []ramp.Step{{Probability: 0}}},
		"low to high":    {Steps: ramp.Steps(sampler.Window{}, 1, 0.5)},
		"both 1/2":       {Steps: ramp.Steps(sampler.Window{}, 0.5, 0.5)},
		"Limit is 5":     {Ready: ramp.Criteria{Limit: 5}},
		"has no name":    {Windows: []sampler.Window{window(t, "Sat")}},
		`"nights"`:       {Ready: ramp.Criteria{Windows: []ramp.WindowNeed{{Name: "nights"}}}},
	} {
		if err := sampler.Validate(NewSampler(plan)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestSamplerFollowsTheStateWithoutAllocating(t *testing.T) {
	for _, sticky := range []bool{false, true} {
		s := NewSampler(Plan{Sticky: sticky})
		admitted := func() (n int) {
			for i := range 100_000 {
				if d := s.Sample(sampler.Call{Key: strconv.Itoa(i)}); d.Skip == sampler.Sampled && d.Window != "" {
					n++
				}
			}
			return n
		}
		if n := admitted(); n != 0 {
			t.Errorf("admitted %d before any state", n)
		}
		s.Follow(ramp.Step{Probability: 0.1})
		if n := admitted(); n < 9400 || n > 10_600 || sticky && n != admitted() {
			t.Errorf("admitted %d of 100,000 at 1/10", n)
		}
		if n := testing.AllocsPerRun(1000, func() { s.Sample(sampler.Call{Key: "k"}) }); n != 0 {
			t.Errorf("%v allocations", n)
		}
	}
}

func TestStepWindowAdmitsAndNames(t *testing.T) {
	s := NewSampler(Plan{})
	s.Follow(ramp.Step{Probability: 1, Window: window(t, "office=Mon-Fri 9-17 UTC")})
	monday := time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)
	if in, out := s.place(s.gate.Load(), monday), s.place(s.gate.Load(), monday.Add(8*time.Hour)); in != (sampler.Decision{Window: "office"}) || out.Skip != sampler.SkipWindow {
		t.Errorf("at noon %+v, at eight %+v", in, out)
	}
}
