// With one caller, the race detector would add only time.

//go:build !race

package experiment_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/penguin/penguin/experiment"
	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/sampler"
)

type invoiceLine struct {
	SKU             string
	Quantity, Price int
}

type invoice struct {
	Net, Tax, Gross int
	Currency, State string
	Weight          float64
	Due             time.Time
	Lines           []invoiceLine
	Steps           []string
	Coupons         []string
	ByOrder         map[string]int
	ByTenant        map[int]bool
	Parent          *invoiceLine
	Extra           any
	Signature       []byte
	revision        int
}

func buildInvoice(n int) *invoice {
	return &invoice{
		Net: n, Tax: n / 10, Gross: n + n/10, Currency: "JPY", State: "open", Weight: 1.5,
		Due:   time.Unix(int64(n), 0).UTC(),
		Lines: []invoiceLine{{"SKU-1", 1, 100}, {"SKU-2", 2, 200}, {"SKU-3", 3, 300}},
		Steps: []string{"pick", "pack", "ship"}, Coupons: []string{},
		ByOrder: map[string]int{fmt.Sprint("ord-", n): 1}, ByTenant: map[int]bool{n: true},
		Parent: &invoiceLine{}, Extra: 1, Signature: []byte{1, 2, 3},
	}
}

type limitError struct{ n int }

func (e limitError) Error() string { return fmt.Sprint("over the limit by ", e.n) }

func harmless(f func(*invoice, int)) func(*invoice, int) error {
	return func(v *invoice, n int) error { f(v, n); return nil }
}

// Each bug has its own count, by which its cluster is recognised. The last two
// are alone in their calls: a panic hides all else, and a call has one error.
var plantedBugs = []struct {
	count int
	plant func(v *invoice, n int) error
}{
	{12000, harmless(func(v *invoice, n int) { v.Lines[n%3].Price++ })},
	{7000, harmless(func(v *invoice, _ int) { v.Tax++; v.Gross++ })},
	{4000, harmless(func(v *invoice, n int) { v.ByOrder[fmt.Sprint("ord-", n)]++ })},
	{2500, harmless(func(v *invoice, _ int) { slices.Reverse(v.Steps) })},
	{1500, harmless(func(v *invoice, _ int) { v.Coupons = nil })},
	{900, harmless(func(v *invoice, _ int) { v.Due = v.Due.In(time.FixedZone("", 9*3600)) })},
	{600, harmless(func(v *invoice, n int) { delete(v.ByTenant, n) })},
	{400, harmless(func(v *invoice, n int) { v.ByOrder[fmt.Sprint("ord-", n+1)] = 1 })},
	{250, harmless(func(v *invoice, _ int) { v.Weight += 1e-9 })},
	{150, harmless(func(v *invoice, _ int) { v.Currency = "jpy" })},
	{90, harmless(func(v *invoice, _ int) { v.Parent = nil })},
	{60, func(_ *invoice, n int) error { return limitError{n} }},
	{40, harmless(func(v *invoice, _ int) { v.Extra = int64(1) })},
	{25, harmless(func(v *invoice, n int) { v.Signature[n%3] = 0 })},
	{15, harmless(func(v *invoice, n int) { v.Lines[n%3].Quantity = 0 })},
	{9, harmless(func(v *invoice, _ int) { v.revision++ })},
	{6, harmless(func(v *invoice, _ int) { v.State = "open " })},
	{3, harmless(func(v *invoice, _ int) { v.Net-- })},
	{5, func(_ *invoice, n int) error { return fmt.Errorf("order %d is closed", n) }},
	{4, harmless(func(v *invoice, n int) { v.Lines[3+n].Price = 0 })},
}

func TestTwentyBugsInFiftyThousandCallsAreTwentyClusters(t *testing.T) {
	const calls, reserved = 50_000, 9
	random := rand.New(rand.NewPCG(1, 2))
	bugsOf := make([][]int, calls)
	alone := 0
	for i, bug := range plantedBugs {
		for _, n := range random.Perm(calls - reserved)[:bug.count] {
			if n += reserved; i >= len(plantedBugs)-2 {
				n, alone = alone, alone+1
			}
			bugsOf[n] = append(bugsOf[n], i)
		}
	}
	wantFixes := map[int]uint64{}
	for _, bugs := range bugsOf {
		if len(bugs) == 1 {
			wantFixes[plantedBugs[bugs[0]].count]++
		}
	}

	summary := publisher.NewSummary()
	e, err := experiment.New("invoice", experiment.WithPublisher(summary),
		experiment.WithSampler(sampler.Probability(1)), experiment.WithBudget(time.Minute))
	if err != nil {
		t.Fatal(err)
	}
	call := experiment.Wrap(e,
		func(_ context.Context, n int) (*invoice, error) { return buildInvoice(n), nil },
		func(_ context.Context, n int) (v *invoice, err error) {
			v = buildInvoice(n)
			for _, bug := range bugsOf[n] {
				if failure := plantedBugs[bug].plant(v, n); failure != nil {
					err = failure
				}
			}
			return v, err
		})
	for n := range calls {
		_, _ = call(t.Context(), n)
	}
	if err := e.Close(t.Context()); err != nil {
		t.Fatal(err)
	}

	var got, want []uint64
	for _, cluster := range summary.Reports()[0].Clusters {
		got = append(got, cluster.Count)
		wantEqual(t, fmt.Sprint("fixes of the bug seen ", cluster.Count, " times"), cluster.Fixes, wantFixes[int(cluster.Count)])
	}
	for _, bug := range plantedBugs {
		want = append(want, uint64(bug.count))
	}
	slices.Sort(want)
	slices.Reverse(want)
	if len(want) != 20 || !slices.Equal(got, want) {
		t.Errorf("got clusters of %v, want %v\n%v", got, want, summary)
	}
}
