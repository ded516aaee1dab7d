package experiment_test

import (
	"context"
	"math"
	"os"
	"os/exec"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/experiment"
	"github.com/penguin/penguin/mask"
	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/sampler"
)

func TestNewReportsEveryBadSetting(t *testing.T) {
	_, err := experiment.New(" ",
		experiment.WithBudget(-time.Second),
		experiment.WithSampler(sampler.Probability(math.NaN())),
		experiment.WithPublisher(publisher.Func(nil)),
		experiment.WithMaxInFlight(0),
		experiment.WithRules(compare.Ignore(compare.At("Lines["))),
		experiment.WithMasking(mask.Reveal("Notes[")),
		experiment.WithHiddenKeys([]int{1}),
		experiment.WithPhantom("rounding", "", func(experiment.Call[int, int], compare.Difference) bool { return true }),
		experiment.Shuffled(), experiment.InBackground(), experiment.WithSandbox(&scripted{}),
	)
	if err == nil {
		t.Fatal("got no error")
	}
	wantContains(t, err.Error(), "name is empty", "WithBudget: got -1s", "NaN", "WithPublisher: argument 1 is nil", "WithMaxInFlight",
		"Lines[", "Notes[", "WithHiddenKeys", "reason", "need WithBudget", "InBackground", "control's record")
}

func TestARuleWithAWrongPathIsReportedAtWrapAndHidesNothing(t *testing.T) {
	type quote struct{ Price int }
	same := func(context.Context, int) (quote, error) { return quote{1}, nil }
	synctest.Test(t, func(t *testing.T) {
		r := form{wrap: true}.rig(t, experiment.WithRules(compare.Ignore(compare.At("Prise"))))
		call := bind(r, same, func(context.Context, int) (quote, error) { return quote{2}, nil })
		wantContains(t, r.logged(), "Prise", "Price")
		r.wantFault(publisher.FaultSetup)
		_, _ = call(t.Context(), 0)
		r.only(publisher.Mismatch)
	})
}

func TestTheKillSwitchIsReadAsPeopleTypeIt(t *testing.T) {
	for list, off := range map[string]bool{
		"stock": true, "all": true, "ALL": true, " billing , Stock\r\n": true, "billing stock": true, `"billing;stock"`: true, "1": true,
		"": false, "stocks": false, "billing": false, "0": false,
	} {
		before := form{}.rig(t)
		t.Setenv("PENGUIN_DISABLE", list)
		for _, r := range []*rig{before, form{wrap: true}.rig(t)} {
			r.call(t.Context(), legacy, legacy)
			wantEqual(t, "disabled by "+list, r.Stats().Skips[publisher.SkipDisabled] == 1, off)
		}
		t.Setenv("PENGUIN_DISABLE", "")
	}
}

func TestACallCarriesItsKeyLabelsConditionAndWindow(t *testing.T) {
	var keys []string
	r := form{}.rig(t, experiment.WithVersion("v2"), experiment.WithSampler(samplerFunc(func(c sampler.Call) sampler.Decision {
		keys = append(keys, c.Key)
		return sampler.Decision{Window: "night"}
	})))
	one := func(context.Context) (int, error) { return 1, nil }
	for _, wanted := range []bool{false, true} {
		_, _ = experiment.Run(t.Context(), one, one, experiment.Using(r.Experiment),
			experiment.Key("tenant-9"), experiment.Label("region", "eu"), experiment.If(wanted))
	}
	result := r.only(publisher.Match)
	r.wantSkips(publisher.SkipCondition, 1)
	wantEqual(t, "keys that the sampler saw", strings.Join(keys, ","), "tenant-9")
	wantEqual(t, "result", [5]string{result.Experiment, result.Version, result.Key, result.Labels["region"], result.Window},
		[5]string{"stock", "v2", "tenant-9", "eu", "night"})
}

func TestANilExperimentOrContextRunsOnlyTheControl(t *testing.T) {
	never := func(context.Context, int) (stock, error) { t.Error("the candidate ran"); return nil, nil }
	for _, f := range []form{{}, {wrap: true}} {
		(&rig{form: f, t: t}).call(t.Context(), legacy, never)
		f.rig(t).call(nil, legacy, never) //nolint:staticcheck // the mistake under test
	}
}

func legacyTotal(context.Context) (int, error) { return 100, nil }

func TestRunAlonePrintsPenguinsBeforeItReturns(t *testing.T) {
	if os.Getenv("PENGUIN_TEST_CHILD") != "" {
		_, _ = experiment.Run(t.Context(), legacyTotal, func(context.Context) (int, error) { return 101, nil })
		os.Exit(3)
	}
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), "PENGUIN_TEST_CHILD=1")
	var stderr strings.Builder
	child.Stderr = &stderr
	_ = child.Run()
	wantContains(t, stderr.String(), "🐧", "experiment_test.legacyTotal", "100", "101")
}

func TestExperimentLinksNothingHeavy(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", "{{if .Module}}{{.Module.Path}}{{else}}{{.ImportPath}} std{{end}}", ".").Output()
	if err != nil {
		t.Fatal(err)
	}
	allowed := map[string]bool{
		"github.com/penguin/penguin": true, "go.uber.org/zap": true, "go.uber.org/multierr": true,
		"golang.org/x/time": true, "golang.org/x/text": true, "github.com/go-json-experiment/json": true,
	}
	for line := range strings.Lines(string(out)) {
		if name, std := strings.CutSuffix(strings.TrimSpace(line), " std"); std && name == "testing" || !std && !allowed[name] {
			t.Errorf("experiment links %s", name)
		}
	}
}
