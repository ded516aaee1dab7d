package experimenttest_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/penguin/penguin/experiment"
	"github.com/penguin/penguin/experiment/experimenttest"
)

// observed is a test whose failures are kept instead of reported.
type observed struct {
	testing.TB
	failures []string
	cleanup  func()
}

func (o *observed) Error(args ...any) { o.failures = append(o.failures, fmt.Sprint(args...)) }
func (o *observed) Cleanup(f func())  { o.cleanup = f }

type account struct {
	Name, Password string
	Notify         func()
}

func TestOnlyAComparedAndEqualRunPasses(t *testing.T) {
	same := func(_ context.Context, a account) (account, error) { return a, nil }
	shout := func(_ context.Context, a account) (account, error) {
		return account{Name: strings.ToUpper(a.Name), Password: a.Password + "!"}, nil
	}
	in := account{Name: "first last", Password: "hunter2"}
	for name, tc := range map[string]struct {
		candidate func(context.Context, account) (account, error)
		inputs    []account
		want      string
	}{
		"equal":      {same, []account{in}, ""},
		"different":  {shout, []account{in, in}, "FIRST LAST"},
		"panic":      {func(context.Context, account) (account, error) { panic("not yet") }, []account{in}, "not yet"},
		"no call":    {same, nil, "no call was compared"},
		"uncopyable": {same, []account{in, {Notify: func() {}}}, "1 calls were skipped"},
	} {
		t.Run(name, func(t *testing.T) {
			o := &observed{TB: t}
			call := experiment.Wrap(experimenttest.New(o), same, tc.candidate)
			for _, in := range tc.inputs {
				_, _ = call(t.Context(), in)
			}
			o.cleanup()
			got := strings.Join(o.failures, "\n")
			if len(o.failures) > 1 || (got == "") != (tc.want == "") || !strings.Contains(got, tc.want) || strings.Contains(got, "hunter2") {
				t.Errorf("got failures %q, want one with %q and no password", o.failures, tc.want)
			}
		})
	}
}

func ExampleRecorder() {
	recorder := new(experimenttest.Recorder)
	e, _ := experiment.New("length", experiment.WithPublisher(recorder))
	length := experiment.Wrap(e,
		func(_ context.Context, s string) (int, error) { return len([]rune(s)), nil },
		func(_ context.Context, s string) (int, error) { return len(s), nil })

	_, _ = length(context.Background(), "café")
	_ = e.Close(context.Background())
	fmt.Println(recorder.Results()[0].Outcome)
	// Output: mismatch
}
