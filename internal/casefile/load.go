package casefile

import "iter"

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
)

// Cases yields the named cases in order. It reads a little ahead on another
// goroutine, so memory does not grow with the folder.
func (f Folder) Cases(names []string) iter.Seq[Loaded] {
	return func(yield func(Loaded) bool) {
		batches, stop := make(chan []Loaded, 1), make(chan struct{})
		defer close(stop)
		go func() {
			defer close(batches)
			for rest := names; len(rest) > 0; {
				batch := f.loadBatch(rest)
				select {
				case batches <- batch:
					rest = rest[len(batch):]
				case <-stop:
					return
				}
			}
		}()
		for batch := range batches {
			for _, loaded := range batch {
				if !yield(loaded) {
					return
				}
			}
		}
	}
}

func (f Folder) loadBatch(names []string) []Loaded {
	batch, bytes := make([]Loaded, 0, min(len(names), batchCases)), 0
	var text []byte
	for len(batch) < cap(batch) && bytes < batchBytes {
		name := names[len(batch)]
		c, err := f.load(name, &text)
		batch, bytes = append(batch, Loaded{name, c, err}), bytes+len(text)
	}
	return batch
}
