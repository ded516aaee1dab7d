package stackmark

import (
	"sync"
	"testing"
)

func beneath(frames int, f func()) {
	if frames == 0 {
		f()
		return
	}
	beneath(frames-1, f)
}

func TestEachGoroutineFindsItsOwnMarksAtAnyDepth(t *testing.T) {
	const n = 70
	var all, marked sync.WaitGroup
	marked.Add(n)
	for want := range n {
		check := func() {
			marked.Done()
			marked.Wait()
			number, _ := Innermost[int]()
			text, _ := Innermost[string]()
			if _, found := Innermost[bool](); number != want || text != "inner" || found {
				t.Errorf("got %d, %q, %v, want %d", number, text, found, want)
			}
		}
		all.Go(func() {
			Run(-1, func() { Run(want, func() { Run("inner", func() { beneath(want*want, check) }) }) })
		})
	}
	all.Wait()
}

func TestAMarkEndsWithItsCallAndStaysOnItsGoroutine(t *testing.T) {
	unmarked := func() {
		if v, ok := Innermost[int](); ok {
			t.Errorf("found %d", v)
		}
	}
	defer unmarked()
	defer func() { _ = recover() }()
	Run(1, func() {
		var other sync.WaitGroup
		other.Go(unmarked)
		other.Wait()
		defer func() {
			if v, _ := Innermost[int](); v != 1 {
				t.Errorf("a deferred call found %d", v)
			}
		}()
		panic("unwinding")
	})
}
