package docs

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"go.uber.org/zap"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/experiment"
	"github.com/penguin/penguin/experiment/golden"
	"github.com/penguin/penguin/experiment/ledger"
	"github.com/penguin/penguin/experiment/shadow"
	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/sampler"
)

type (
	closure  = func(context.Context) (Bill, error)
	function = func(context.Context, Order) (Bill, error)
	publish  = func(context.Context, publisher.Result) error
)

func is[Signature any](Signature) {}

// Programs are written against these signatures. If this does not compile, neither do they.
func _() {
	is[func(context.Context, closure, closure, ...experiment.CallOption) (Bill, error)](experiment.Run[Bill])
	is[func(*experiment.Experiment, function, function) function](experiment.Wrap[Order, Bill])
	is[func(string, ...experiment.Option) (*experiment.Experiment, error)](experiment.New)
	is[func(*experiment.Experiment) experiment.CallOption](experiment.Using)
	is[func(sampler.Sampler) experiment.Option](experiment.WithSampler)
	is[func(time.Duration) experiment.Option](experiment.WithBudget)
	is[func(...publisher.Publisher) experiment.Option](experiment.WithPublisher)
	is[func(...experiment.Sandbox) experiment.Option](experiment.WithSandbox)
	is[func() experiment.Option](experiment.InBackground)
	is[func(context.Context) bool](experiment.IsCandidate)
	is[func(*experiment.Experiment, context.Context) error]((*experiment.Experiment).Close)

	is[func(float64) sampler.Sampler](sampler.Probability)
	is[func(string) (sampler.Window, error)](sampler.ParseWindow)
	is[func(sampler.Window, time.Time) bool](sampler.Window.Contains)
	is[sampler.Sampler](sampler.Window{})

	is[func(Bill, Bill, ...compare.Rule) compare.Diff](compare.Values[Bill])
	is[func([]byte, []byte, ...compare.Rule) (compare.Diff, error)](compare.JSON)
	is[func(compare.Diff) bool](compare.Diff.Equal)

	is[publisher.Publisher](interface {
		Publish(context.Context, publisher.Result) error
	}(publisher.Func(publish(nil))))
	is[publisher.Publisher](publisher.Func(nil))
	is[func(*zap.Logger) publisher.Publisher](publisher.Zap)
	is[fmt.Stringer](publisher.Result{}.Outcome)

	is[func(...ledger.Option) experiment.Sandbox](ledger.Ordered)
	is[func(context.Context, string, any, closure) (Bill, error)](ledger.Read[Bill])
	is[func(context.Context, string, any, closure) (Bill, error)](ledger.Write[Bill])

	is[func(*experiment.Experiment, http.Handler, http.Handler, ...shadow.Option) http.Handler](shadow.Handler)

	is[func(string, ...golden.Option) (*golden.Recorder, error)](golden.NewRecorder)
	is[func(sampler.Sampler) golden.Option](golden.WithSampler)
	is[func(*golden.Recorder, function) function](golden.Capture[Order, Bill])
	is[func(*golden.Recorder, context.Context) error]((*golden.Recorder).Close)
	is[func(context.Context, string, function, ...golden.ReplayOption) (golden.Report, error)](golden.Replay[Order, Bill])
	is[func(golden.Report) bool](golden.Report.OK)
}

func Example_outcomeNames() {
	fmt.Println(publisher.Match, publisher.Mismatch, publisher.Phantom, publisher.Panic, publisher.OverBudget, publisher.Inconclusive)
	// Output: match mismatch phantom panic over_budget inconclusive
}
