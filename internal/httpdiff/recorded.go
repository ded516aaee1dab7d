package httpdiff

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/penguin/penguin/internal/casefile"
	"github.com/penguin/penguin/internal/exchange"
	"github.com/penguin/penguin/internal/requestlist"
)

// Recorded is a [Side] that answers from a folder of HTTP cases. It reads each
// answer when it is asked for, so memory does not grow with their size.
type Recorded struct {
	folder casefile.Folder
	names  []string
	seal   func() (*casefile.Seal, error)
}

// maxGaps bounds what a wrong count in a file can cost.
const maxGaps = 100_000

// ReadRecorded returns the folder as a Side, and the requests that it answers.
// One that cannot be judged has Trouble, and one that the recording lacks is Held.
// A file that is no HTTP case is an error.
func ReadRecorded(ctx context.Context, folder casefile.Folder) (*Recorded, []requestlist.Item, error) {
	names, err := folder.Names()
	if err != nil {
		return nil, nil, err
	}
	r := &Recorded{folder, names, sync.OnceValues(func() (*casefile.Seal, error) {
		key, err := folder.Key()
		return casefile.NewSeal(key), err
	})}
	items := make([]requestlist.Item, 0, len(names))
	present, steps := map[int]bool{}, 0
	for file := range folder.Cases(names) {
		if ctx.Err() != nil {
			return nil, nil, errors.New("interrupted")
		} else if file.Err != nil {
			return nil, nil, file.Err
		}
		item := requestlist.Item{File: folder.Path(file.Name)}
		request, _, err := r.exchange(file.Case)
		if err != nil {
			item.Trouble = "cannot be judged: " + err.Error()
			request, _, err = file.Case.HTTP() // to show it by
		}
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", item.File, err)
		}
		item.Request = *request
		items, present[file.Case.Step], steps = append(items, item), true, max(steps, file.Case.Steps)
	}
	for step := 1; step <= steps && len(items) < len(names)+maxGaps; step++ {
		if !present[step] {
			gap := exchange.Request{Method: "request", Target: fmt.Sprintf("%d of %d", step, steps)}
			items = append(items, requestlist.Item{Request: gap, Held: "not in the folder: never recorded, or removed since"})
		}
	}
	return r, items, nil
}

// Answer returns the recorded response to the request at index.
func (r *Recorded) Answer(_ context.Context, index int, _ *exchange.Request) (*exchange.Response, error) {
	c, err := r.folder.Load(r.names[index])
	if err != nil {
		return nil, err
	}
	_, response, err := r.exchange(c)
	return response, err
}

// exchange returns what really went over the wire, or says why that is not known.
func (r *Recorded) exchange(c *casefile.Case) (*exchange.Request, *exchange.Response, error) {
	switch {
	case c.Sealed != "":
		seal, err := r.seal()
		if err == nil {
			c, err = seal.Open(c)
		}
		if err != nil {
			return nil, nil, err
		}
	case c.Masked:
		return nil, nil, errors.New("it holds only pseudonyms, which a live service does not know; use golden.ReplayHandler")
	}
	request, response, err := c.HTTP()
	if err == nil && request.Partial {
		err = errors.New("only a part of its request's body was captured")
	}
	return request, response, err
}
