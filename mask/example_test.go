package mask_test

import (
	"fmt"
	"log"
	"os"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/mask"
)

type Order struct {
	SKU      string
	Quantity int
	Email    string
	Coupon   string `penguin:"mask"`
	Title    string `penguin:"reveal"`
}

// fixKey makes digests repeatable, as setting PENGUIN_KEY does in production.
func fixKey() (restore func()) {
	before := os.Getenv("PENGUIN_KEY")
	os.Setenv("PENGUIN_KEY", "example")
	return func() { os.Setenv("PENGUIN_KEY", before) }
}

func Example() {
	defer fixKey()()
	m, err := mask.New()
	if err != nil {
		log.Fatal(err)
	}
	text, _ := m.Show(nil, Order{"SKU-12", 2, "a@example.com", "XK42", "Blue mug"})
	fmt.Println(text)
	// Output:
	// {SKU: "SKU-12", Quantity: 2, Email: <masked 337c8244>, Coupon: <masked 0a955f77>, Title: "Blue mug"}
}

func ExampleReveal() {
	m, err := mask.New(
		mask.Reveal("Lines[*].ProductName", "(error)"),
		mask.Hide("(input).Discount"),
	)
	if err != nil {
		log.Fatal(err)
	}
	at := compare.Path{}.Field("Lines").Index(3).Field("ProductName")
	text, _ := m.Show(at, "Blue mug")
	fmt.Println(text)
	// Output: "Blue mug"
}

func ExampleMasker_Difference() {
	defer fixKey()()
	m, err := mask.New()
	if err != nil {
		log.Fatal(err)
	}
	pair := m.Difference(compare.Difference{Path: compare.Path{}.Field("Address"), Control: "1-2-3", Candidate: "１-２-３"})
	fmt.Println(pair.Path, pair.Control, pair.Candidate)
	fmt.Println(pair.Hint)
	// Output:
	// Address <masked 71b06c74> <masked a4b0f94d>
	// 5 and 5 characters, the first 0 alike; only width differs
}

func ExampleMasker_Knowing() {
	defer fixKey()()
	m, err := mask.New()
	if err != nil {
		log.Fatal(err)
	}
	input := Order{SKU: "SKU-12", Coupon: "XK42"}
	fmt.Println(m.Knowing(input).Message("coupon XK42 is not valid for SKU-12"))
	// Output:
	// coupon <masked 0a955f77> is not valid for SKU-12
}
