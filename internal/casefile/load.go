package casefile

import "iter"

// Loaded is a case, or why it could not be read.
type Loaded struct {
	Name, Path string
	Case       *Case
	Err        error
}

const (
	// Cases are read ahead in batches, which spares most of the handing over.
	batchCases = 64
	batchBytes = 1 << 20
	readAhead  = 3 // batches; reading takes longer than replaying
)

// Cases yields the named cases in order, as a [Reader] does.
func (f Folder) Cases(names []string) iter.Seq[Loaded] {
	return func(yield func(Loaded) bool) {
		r := f.Read(names)
		defer r.Close()
		for r.More() && yield(r.Next()) {
		}
	}
}

// A Reader gives cases in order. Other goroutines read a little ahead, so memory
// does not grow with the folder.
type Reader struct {
	folder  Folder
	left    int
	batch   []Loaded
	ahead   []<-chan []Loaded
	waiting []string // the names that no goroutine has taken
	stop    chan struct{}
}

// Read returns a Reader of the named cases, which must be closed.
func (f Folder) Read(names []string) *Reader {
	return &Reader{folder: f, left: len(names), waiting: names, stop: make(chan struct{})}
}

// More reports whether Next may be called.
func (r *Reader) More() bool { return r.left > 0 }

// Next returns the next case.
func (r *Reader) Next() (next Loaded) {
	for len(r.batch) == 0 {
		for len(r.ahead) <= readAhead && len(r.waiting) > 0 {
			n := min(batchCases, len(r.waiting))
			r.ahead, r.waiting = append(r.ahead, r.folder.read(r.waiting[:n], r.stop)), r.waiting[n:]
		}
		if r.batch = <-r.ahead[0]; r.batch == nil {
			r.ahead = r.ahead[1:]
		}
	}
	next, r.batch[0] = r.batch[0], Loaded{}
	r.batch, r.left = r.batch[1:], r.left-1
	return next
}

// Close stops the reading ahead.
func (r *Reader) Close() { close(r.stop) }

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
		batch = append(batch, f.load(name, &text))
		bytes += len(text)
	}
	return batch
}
