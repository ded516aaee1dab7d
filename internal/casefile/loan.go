package casefile

import (
	"errors"
	"sync"

	"github.com/penguin/penguin/internal/codec"
)

// A loan is the memory of a borrowed case: its nodes, and the body of its response,
// which is null in Output. Made anew for each case, they would be half of what a replay
// allocates. A nil *loan is that of a case that owns its memory.
type loan struct {
	mu     sync.RWMutex  // a goroutine that outlives the run may still be taking an answer
	memory *codec.Memory // nil once it is released
}

var memories = sync.Pool{New: func() any { return new(codec.Memory) }}

// maxPooled keeps a few large cases from making all the memories large.
const maxPooled = 1 << 20

var bodyPaths = map[Kind][]string{HTTP: {"output", "Body"}}

// borrow is Parse into the memory of a case that was released.
func borrow(data []byte, kind Kind) (*Case, error) {
	memory := memories.Get().(*codec.Memory)
	c, err := parse(data, memory, bodyPaths[kind]...)
	if err == nil {
		c.loan = &loan{memory: memory}
	}
	return c, err
}

// Release passes the memory of a borrowed case on, unless it is in use. Neither c's
// nodes nor its response may be read again.
func (c *Case) Release() {
	if l := c.loan; l != nil && l.mu.TryLock() {
		defer l.mu.Unlock()
		if l.memory != nil && l.memory.Size() <= maxPooled {
			memories.Put(l.memory)
		}
		l.memory = nil
	}
}

// Keep makes a borrowed case whole, and the owner of its memory.
func (c *Case) Keep() {
	if body := c.loan.body(); len(body) > 0 {
		*c.Output.Get("Body") = codec.NewString(string(body)).Named("Body")
	}
	c.loan = nil
}

func (l *loan) body() []byte {
	if l == nil {
		return nil
	}
	return l.memory.Apart()
}

var errReleased = errors.New("the replay of its case is over")

// use calls read while the nodes are still the case's, and keeps them so meanwhile.
func (l *loan) use(read func() error) error {
	if l != nil {
		l.mu.RLock()
		defer l.mu.RUnlock()
		if l.memory == nil {
			return errReleased
		}
	}
	return read()
}
