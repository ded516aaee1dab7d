package casefile

import (
	"iter"
	"slices"
)

// Loaded is a case, or why it could not be read.
type Loaded struct {
	Name string
	Case *Case
	Err  error
}

const (
	// Cases are read ahead in batches, which spares most of the handing over.
	batchCases = 64
	batchBytes = 1 << 20
	readAhead  = 3 // batches; reading takes longer than replaying
)

// Cases yields the named cases in order. Other goroutines read a little ahead,
// so memory does not grow with the folder.
func (f Folder) Cases(names []string) iter.Seq[Loaded] {
	return func(yield func(Loaded) bool) {
		stop := make(chan struct{})
		defer close(stop)
		shares := slices.Collect(slices.Chunk(names, batchCases))
		readers := make([]<-chan []Loaded, 0, len(shares))
		for i := range shares {
			for len(readers) < min(i+1+readAhead, len(shares)) {
				readers = append(readers, f.read(shares[len(readers)], stop))
			}
			for batch := range readers[i] {
				for _, loaded := range batch {
					if !yield(loaded) {
						return
					}
				}
			}
		}
	}
}

// read sends the named cases in batches: one, unless they are large.
func (f Folder) read(names []string, stop <-chan struct{}) <-chan []Loaded {
	batches := make(chan []Loaded)
	go func() {
		defer close(batches)
		for len(names) > 0 {
			batch := f.loadBatch(names)
			select {
			case batches <- batch:
				names = names[len(batch):]
			case <-stop:
				return
			}
		}
	}()
	return batches
}

func (f Folder) loadBatch(names []string) []Loaded {
	batch, bytes := make([]Loaded, 0, len(names)), 0
	var text []byte
	for len(batch) < cap(batch) && bytes < batchBytes {
		name := names[len(batch)]
		c, err := f.load(name, &text)
		batch, bytes = append(batch, Loaded{name, c, err}), bytes+len(text)
	}
	return batch
}
