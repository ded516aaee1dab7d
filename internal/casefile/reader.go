package casefile

import (
	"iter"
	"path/filepath"
	"runtime"
	"sync"
)

const (
	aheadCases = 32
	aheadBytes = 4 << 20
	maxReaders = 3 // reading takes about twice as long as replaying
)

// Cases yields the named cases in order, as a [Reader] does.
func (f Folder) Cases(names []string) iter.Seq[Loaded] {
	return func(yield func(Loaded) bool) {
		r := f.read(names, Parse)
		defer r.Close()
		for r.More() && yield(r.Next()) {
		}
	}
}

// A Reader gives cases in order. Other goroutines read a little ahead, so memory
// does not grow with the folder.
type Reader struct {
	dir   string // with its separator, so that it is not cleaned again for each file
	names []string
	own   loader // for the files that Next reads itself

	mu             sync.Mutex
	loaded, room   sync.Cond
	ahead          [aheadCases]slot // a ring, from given to started
	given, started int
	bytes          int // of the files in ahead
	closed         bool
}

type slot struct {
	file  Loaded
	bytes int
	ready bool
}

// Borrow returns a Reader, which must be closed, for a replay of the given kind. Its
// cases are read into the memory that [Case.Release] gives back. Before one is put to
// any other use, call [Case.Keep].
func (f Folder) Borrow(names []string, kind Kind) *Reader {
	return f.read(names, func(data []byte) (*Case, error) { return borrow(data, kind) })
}

func (f Folder) read(names []string, parse func([]byte) (*Case, error)) *Reader {
	r := &Reader{names: names, own: loader{parse: parse}}
	r.dir, _ = filepath.Split(f.Path("any"))
	r.loaded.L, r.room.L = &r.mu, &r.mu
	for range min(runtime.GOMAXPROCS(0)-1, maxReaders) {
		go r.readAhead(&loader{parse: parse})
	}
	return r
}

// More reports whether Next may be called.
func (r *Reader) More() bool { return r.given < len(r.names) }

// Next returns the next case. Rather than wait for it, Next reads a later one:
// waking a goroutine takes longer than reading several.
func (r *Reader) Next() Loaded {
	r.mu.Lock()
	defer r.mu.Unlock()
	at := &r.ahead[r.given%aheadCases]
	for !at.ready {
		if !r.loadOne(&r.own) {
			r.loaded.Wait()
		}
	}
	next := *at
	*at, r.given, r.bytes = slot{}, r.given+1, r.bytes-next.bytes
	if r.started-r.given <= aheadCases/2 {
		r.room.Broadcast()
	}
	return next.file
}

// Close stops the reading ahead.
func (r *Reader) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closed = true
	r.room.Broadcast()
}

func (r *Reader) readAhead(l *loader) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for !r.closed && r.started < len(r.names) {
		if !r.loadOne(l) {
			r.room.Wait()
		}
	}
}

// loadOne reads the first file that nobody has started on, if there is room for it.
// It lets go of the lock meanwhile.
func (r *Reader) loadOne(l *loader) bool {
	i := r.started
	if i == len(r.names) || i == r.given+aheadCases || r.bytes >= aheadBytes {
		return false
	}
	r.started++
	r.mu.Unlock()
	file := l.load(r.names[i], r.dir+fileOf(r.names[i]))
	size := len(l.text)
	if cap(l.text) > aheadBytes {
		l.text = nil
	}
	r.mu.Lock()
	r.ahead[i%aheadCases], r.bytes = slot{file, size, true}, r.bytes+size
	r.loaded.Signal()
	return true
}
