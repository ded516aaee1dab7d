package casefile

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/penguin/penguin/internal/exchange"
	"github.com/penguin/penguin/internal/pseudonym"
	"github.com/penguin/penguin/mask"
)

// A Recording writes a service's answers to a list of requests, as masked HTTP
// cases with a [Seal]. Unlike a [Writer] it keeps repeats, and its names sort in
// the order of the list. It is safe for concurrent use.
type Recording struct {
	// Withheld names request headers whose values the seal does not keep. In the
	// opened request they are present with no values.
	Withheld []string

	folder Folder
	steps  int
	rules  *mask.Masker
	masker *pseudonym.Masker
	seal   *Seal
	sealed atomic.Int64
}

// NewRecording makes a folder for that many requests. It must hold no cases yet.
func NewRecording(folder Folder, requests int, rules ...mask.Rule) (*Recording, error) {
	masker, err := mask.New(rules...)
	if err != nil {
		return nil, err
	}
	if names, _ := folder.Names(); len(names) > 0 {
		return nil, fmt.Errorf("%s already has %s files, and a recording never overwrites any; remove them or name a new folder", folder, extension)
	}
	key, err := folder.Key()
	if err == nil {
		err = CheckStrength(key)
	}
	if err != nil {
		return nil, err
	}
	r := &Recording{folder: folder, steps: requests, rules: masker, seal: NewSeal(key)}
	if r.masker, err = pseudonym.New(masker, key); err != nil {
		return nil, err
	}
	// Find out now that nothing can be saved, before a request changes any data.
	probe, err := writeTemp(string(folder), nil)
	if err != nil {
		return nil, err
	}
	return r, os.Remove(probe)
}

// Save writes the case of the request at index. No error holds data.
func (r *Recording) Save(index int, request *exchange.Request, response *exchange.Response) error {
	c, err := NewHTTP(request, nil, response)
	if err != nil {
		return err
	}
	original, err := NewHTTP(r.lessWithheld(request), nil, response)
	if err != nil {
		return err
	}
	if err := c.mask(r.rules, r.masker); err != nil {
		return err
	}
	if !bytes.Equal(c.shown(), original.shown()) {
		r.seal.close(c, original)
	}
	c.Captured, c.Step, c.Steps = dayOf(time.Now()), index+1, r.steps
	data := c.Bytes()
	if len(data) > MaxFileSize {
		return fmt.Errorf("the case would be larger than %d MiB", MaxFileSize>>20)
	}
	err = r.folder.write(fmt.Sprintf("%0*d-%s", max(4, len(strconv.Itoa(r.steps))), c.Step, methodInName(request.Method)), data)
	if failure, ok := errors.AsType[*os.PathError](err); ok { // without the temporary name, equal failures are one
		return failure.Err
	}
	if err == nil && c.Sealed != "" {
		r.sealed.Add(1)
	}
	return err
}

// Sealed returns how many of the saved cases hold their real exchange, encrypted.
func (r *Recording) Sealed() int { return int(r.sealed.Load()) }

func (r *Recording) lessWithheld(request *exchange.Request) *exchange.Request {
	less := *request
	less.Header = maps.Clone(less.Header)
	for name := range less.Header {
		if slices.Contains(r.Withheld, name) {
			less.Header[name] = nil
		}
	}
	return &less
}

func methodInName(method string) string {
	if method = strings.ToLower(method); strings.Trim(method, "abcdefghijklmnopqrstuvwxyz") != "" || len(method) > 16 {
		return "request"
	}
	return method
}
