package casefile

import "iter"

// Loaded is a case, or why it could not be read.
type Loaded struct {
	Name, Path string
	Case       *Case
	Err        error
}

const (
	// Cases are read ahead in batches, which spares most of the handing over. Larger
	// ones would only give the garbage collector more to look through.
	batchCases = 16
	batchBytes = 1 << 20
	readers    = 3 // reading takes about twice as long as replaying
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
	names []string
	given int
	batch []Loaded
	ahead [readers]chan []Loaded // they take turns, batchCases names each
	stop  chan struct{}
}

// Read returns a Reader of the named cases, which must be closed.
func (f Folder) Read(names []string) *Reader {
	r := &Reader{names: names, stop: make(chan struct{})}
	for turn := range r.ahead {
		r.ahead[turn] = make(chan []Loaded)
		go r.read(f, turn)
	}
	return r
}

// More reports whether Next may be called.
func (r *Reader) More() bool { return r.given < len(r.names) }

// Next returns the next case.
func (r *Reader) Next() (next Loaded) {
	if len(r.batch) == 0 {
		r.batch = <-r.ahead[r.given/batchCases%readers]
	}
	next, r.batch[0] = r.batch[0], Loaded{}
	r.batch, r.given = r.batch[1:], r.given+1
	return next
}

// Close stops the reading ahead.
func (r *Reader) Close() { close(r.stop) }

// read sends the cases of each of its turns: in one batch, unless they are large.
func (r *Reader) read(f Folder, turn int) {
	var text []byte
	for start := turn * batchCases; start < len(r.names); start += readers * batchCases {
		for names := r.names[start:min(start+batchCases, len(r.names))]; len(names) > 0; {
			batch := f.loadBatch(names, &text)
			select {
			case r.ahead[turn] <- batch:
				names = names[len(batch):]
			case <-r.stop:
				return
			}
		}
	}
}

func (f Folder) loadBatch(names []string, text *[]byte) []Loaded {
	batch := make([]Loaded, 0, len(names))
	for bytes := 0; len(batch) < len(names) && bytes < batchBytes; bytes += len(*text) {
		batch = append(batch, f.load(names[len(batch)], text))
	}
	if cap(*text) > batchBytes {
		*text = nil
	}
	return batch
}
