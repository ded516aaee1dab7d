package casefile

import (
	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/internal/codec"
	"github.com/penguin/penguin/internal/journal"
	"github.com/penguin/penguin/internal/pseudonym"
	"github.com/penguin/penguin/mask"
)

var inputPart, errorPart, callsPart = compare.Part("input"), compare.Part("error"), compare.Part("calls")

// parts returns the values of c, at the paths by which differences and rules know them.
func (c *Case) parts() (parts []pseudonym.Part) {
	add := func(at compare.Path, nodes ...*codec.Node) {
		for _, n := range nodes {
			if n != nil {
				parts = append(parts, pseudonym.Part{At: at, Node: n})
			}
		}
	}
	add(inputPart, c.Input, c.Setting, c.InputAfter)
	add(nil, c.Output)
	add(errorPart, c.Error)
	place := -1
	for _, call := range c.Calls {
		if call.Parent == 0 && call.Mode <= journal.Write {
			place++
		}
		add(callsPart.Field(call.Op).Index(max(place, 0)), call.Args, call.Result, call.Error)
	}
	return parts
}

func (c *Case) mask(with *pseudonym.Masker) (err error) {
	c.Receipt, err = with.Case(c.parts())
	c.Masked = c.Receipt != ""
	return err
}

// Audit lists the places in a loaded case that still look personal to rules,
// which may be nil. It needs no key.
func (c *Case) Audit(rules *mask.Masker) []pseudonym.Finding {
	return pseudonym.Audit(rules, c.parts(), c.Receipt)
}
