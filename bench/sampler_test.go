package bench

import (
	"testing"
	"time"

	"github.com/penguin/penguin/sampler"
)

func BenchmarkSample(b *testing.B) {
	window, err := sampler.ParseWindow("Mon-Fri 09:00-17:00 America/New_York")
	if err != nil {
		b.Fatal(err)
	}
	spent := sampler.Overhead(0.1, 0)
	sampler.Charge(spent, time.Hour)
	for _, c := range []struct {
		name string
		s    sampler.Sampler
	}{
		{"probability", sampler.Probability(0.001)},
		{"sticky", sampler.Sticky(0.001)},
		{"window", window},
		{"rate", sampler.Rate(1, time.Second)},
		{"overhead", spent},
		{"all-of", sampler.AllOf(sampler.Probability(0.001), window, sampler.Rate(1, time.Second))},
	} {
		b.Run(c.name+"/impl=penguin", func(b *testing.B) {
			b.RunParallel(func(pb *testing.PB) {
				for pb.Next() {
					c.s.Sample(sampler.Call{Key: "tenant-4711"})
				}
			})
		})
	}
	b.Run("baseline/impl=time.Now", func(b *testing.B) {
		b.RunParallel(func(pb *testing.PB) {
			for pb.Next() {
				_ = time.Now()
			}
		})
	})
}
