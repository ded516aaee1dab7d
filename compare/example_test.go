package compare_test

import (
	"fmt"
	"math"

	"github.com/penguin/penguin/compare"
)

type Line struct {
	ID    int
	SKU   string
	Price float64
}

type Order struct {
	Lines []Line
	Stock map[string]int
}

func ExampleValues() {
	control := Order{Lines: []Line{{1, "SKU-1", 9.99}}, Stock: map[string]int{"SKU-1": 4}}
	candidate := Order{Lines: []Line{{1, "SKU-1", 10}, {2, "SKU-2", 5}}}

	diff := compare.Values(control, candidate)
	fmt.Println(diff)
	// Output:
	// 🐧 Lines[0].Price: 9.99 → 10
	// 🐤 Lines[1]: extra {ID: 2, SKU: "SKU-2", Price: 5}
	// 🐤 Stock["SKU-1"]: missing 4
}

func ExampleRules() {
	control := Order{Lines: []Line{{1, "SKU-1", 9.99}, {2, "SKU-2", 5}}}
	candidate := Order{Lines: []Line{{8, "SKU-2", 6}, {9, "SKU-1", 9.991}}}

	rules := compare.Rules(
		compare.KeyedBy("SKU", compare.At("Lines")),
		compare.Ignore(compare.Field[Line]("ID")),
		compare.FloatTolerance(0.005, compare.At("Lines[*].Price")),
		compare.NilEqualsEmpty(),
	)
	fmt.Println(compare.Values(control, candidate, rules))
	for _, usage := range rules.Usage() {
		fmt.Println(usage.Hits, usage.Rule)
	}
	// Output:
	// 🐧 Lines["SKU-2"].Price: 5 → 6
	// 1 KeyedBy("SKU", At("Lines"))
	// 2 Ignore(Field[compare_test.Line]("ID"))
	// 1 FloatTolerance(0.005, At("Lines[*].Price"))
	// 0 NilEqualsEmpty()
}

func ExamplePhantom() {
	control := Order{Lines: []Line{{1, "SKU-1", 9.99}, {2, "SKU-2", 5}}}
	candidate := Order{Lines: []Line{{1, "SKU-1", 10}, {2, "SKU-2", 50}}}

	price := compare.At("Lines[*].Price")
	oneCent := compare.Both(func(a, b float64) bool { return math.Abs(a-b) < 0.011 })
	diff := compare.Values(control, candidate,
		compare.Phantom("the old code rounds down", price.When(oneCent)),
		compare.Explain("🐳", "pricing", price),
	)
	fmt.Println(diff)
	// Output:
	// 🐳 Lines[1].Price: 5 → 50
	// 👻 Lines[0].Price: 9.99 → 10 (accepted: the old code rounds down)
}

func ExampleValidate() {
	fmt.Println(compare.Validate[Order](compare.Ignore(compare.At("Lines.price")), nil))
	// Output:
	// compare: Ignore(At("Lines.price")): compare_test.Order has no path Lines.price; did you mean Lines[*].Price?
}
