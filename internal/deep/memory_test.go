package deep_test

import (
	"reflect"
	"runtime"
	"sync"
	"testing"

	"github.com/penguin/penguin/internal/deep"
	"github.com/penguin/penguin/internal/testvalue"
)

// Equal and Copy hide their arguments from escape analysis. What those refer to
// must escape all the same, since it is noted on the heap while the stack moves.
func TestWhatArgumentsReferToIsOnTheHeap(t *testing.T) {
	for name, f := range map[string]func(){
		"Equal": func() { var n int; p := &n; deep.Equal(&p, &p, nil) },
		"EqualValues": func() {
			var n []int
			v := reflect.ValueOf(&n).Elem()
			deep.EqualValues(v, v, nil)
		},
		"Copy": func() { var n int; _, _ = deep.Copy(struct{ p *int }{&n}, keepAll) },
	} {
		if testing.AllocsPerRun(10, f) == 0 {
			t.Errorf("%s left a referent on the stack", name)
		}
	}
}

var keepAll = &deep.CopyOptions{Shared: func(reflect.Type) bool { return true }}

func TestNewTypesOnGrowingStacksDuringCollections(t *testing.T) {
	var workers sync.WaitGroup
	for worker := range uint64(8) {
		workers.Go(func() {
			for seed := range uint64(100) {
				local := struct {
					deep  *node
					value any
				}{list(300, 1, true), testvalue.Recipe{Seed: 1<<40 + seed + worker*50}.Build().Interface()}
				if copied, err := deep.Copy(local, nil); err != nil || !deep.Equal(&local, &copied, nil) {
					t.Errorf("the copy of %#v differs: %v", local.value, err)
				}
				if seed%50 == 0 {
					runtime.GC()
				}
			}
		})
	}
	workers.Wait()
}
