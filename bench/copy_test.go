package bench

import (
	"testing"

	clone "github.com/huandu/go-clone"

	"github.com/penguin/penguin/internal/deep"
)

func copyBesideGoClone[T any](b *testing.B, name string, v T) {
	b.Run(name+"/impl=penguin", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			if _, err := deep.Copy(v, nil); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run(name+"/impl=go-clone", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			clone.Slowly(v)
		}
	})
}

func BenchmarkCopy(b *testing.B) { copyBesideGoClone(b, "1000", OrderLines(1000)) }

func BenchmarkCopyShapes(b *testing.B) {
	copyBesideGoClone(b, "int", 1000)
	for _, shape := range valueShapes {
		copyBesideGoClone(b, shape.name, shape.build())
	}
}
