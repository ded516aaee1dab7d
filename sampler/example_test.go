package sampler_test

import (
	"fmt"
	"log"
	"time"

	"github.com/penguin/penguin/sampler"
)

func Example() {
	office, err := sampler.ParseWindow("day=Mon-Fri 09:00-17:00 Asia/Tokyo")
	if err != nil {
		log.Fatal(err)
	}
	s := sampler.AllOf(
		sampler.Probability(0.001),
		office,
		sampler.Rate(10, time.Second),
		sampler.Overhead(0.05, 0),
	)
	fmt.Println(sampler.Validate(s), sampler.WindowNames(s))
	// Output: <nil> [day]
}

func ExampleDial() {
	dial := sampler.NewDial(0.001)
	tenants := dial.Sticky() // give this to experiment.WithSampler

	// Later, from any goroutine:
	if err := dial.UnmarshalText([]byte("1 in 5")); err != nil {
		log.Print(err)
	}
	fmt.Println(sampler.CurrentProbability(tenants))
	// Output: 0.2
}

func ExampleParseProbability() {
	fmt.Println(sampler.ParseProbability("0.1%"))
	fmt.Println(sampler.ParseProbability("5"))
	// Output:
	// 0.001 <nil>
	// 0 sampler: probability "5": above 1, so it is ambiguous; write 5% for a percentage or 1/5 for one call in 5
}

func ExampleParseWindow() {
	w, err := sampler.ParseWindow("night = fri 10pm–6am asia/tokyo")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(w)
	fmt.Println(w.Contains(time.Date(2027, time.January, 8, 18, 0, 0, 0, time.UTC))) // Saturday 03:00 in Tokyo
	// Output:
	// night=Fri 22:00-06:00 Asia/Tokyo
	// true
}
