package casefile

import (
	"slices"
	"strings"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/internal/codec"
	"github.com/penguin/penguin/internal/journal"
	"github.com/penguin/penguin/internal/pseudonym"
	"github.com/penguin/penguin/internal/sensitive"
	"github.com/penguin/penguin/mask"
)

var inputPart, errorPart, callsPart = compare.Part("input"), compare.Part("error"), compare.Part("calls")

// randomOp draws for ledger.Rand. Its numbers are nobody's, though some pass for cards.
const randomOp = "random"

type parts struct {
	rules *mask.Masker
	list  []pseudonym.Part
}

func (p *parts) add(at compare.Path, nodes ...*codec.Node) {
	for _, n := range nodes {
		if n != nil {
			p.list = append(p.list, pseudonym.Part{At: at, Node: n})
		}
	}
}

// addCode adds the one member of held, a text that the program wrote. It stays
// but for quoted values and copies of what is hidden elsewhere.
func (p *parts) addCode(held []codec.Node) {
	held[0].Tag = `penguin:"sql"`
	p.add(callsPart, &codec.Node{Kind: codec.Object, Form: codec.Struct, Items: held})
}

// parts returns the values of c, at the paths by which differences and rules know them.
func (c *Case) parts(rules *mask.Masker) (p parts) {
	p.rules = rules
	p.add(inputPart, c.Input, c.Setting, c.InputAfter)
	p.add(nil, c.Output)
	p.add(errorPart, c.Error)
	place := -1
	for _, call := range c.Calls {
		if call.Parent == 0 && call.Mode <= journal.Write {
			place++
		}
		if call.Mode == journal.Draw && call.Op == randomOp && call.Result != nil && call.Result.Kind == codec.Number {
			continue
		}
		at := callsPart.Field(lessData(call.Op)).Index(max(place, 0))
		p.addRecord(at, call.Args, nil)
		p.addRecord(at, call.Result, call.Args)
		p.add(errorPart, call.Error)
	}
	return p
}

// lessData keeps an operation's data out of paths, which errors and audits show.
func lessData(op string) string {
	for _, span := range slices.Backward(sensitive.Find(op)) {
		op = op[:span.Start] + strings.Repeat("*", span.End-span.Start) + op[span.End:]
	}
	return op
}

func holdsData(text string) bool { return len(sensitive.Find(text)) > 0 }

func (c *Case) mask(rules *mask.Masker, with *pseudonym.Masker) (err error) {
	p, ops := c.parts(rules), map[string]*codec.Node{}
	for _, call := range c.Calls {
		if ops[call.Op] != nil {
			continue
		}
		held := []codec.Node{codec.NewString(call.Op).Named("Op")}
		if ops[call.Op] = &held[0]; holdsData(call.Op) {
			p.add(callsPart, &held[0])
		} else {
			p.addCode(held)
		}
	}
	if c.Receipt, err = with.Case(p.list); err != nil {
		return err
	}
	c.Masked = c.Receipt != ""
	for i := range c.Calls {
		call := &c.Calls[i]
		call.Op, call.OpMasked = ops[call.Op].Text, ops[call.Op].Text != call.Op
		c.Masked = relabel(call.Result) || c.Masked
	}
	return nil
}

// Audit lists the places in a loaded case that still look personal to rules,
// which may be nil. It needs no key.
func (c *Case) Audit(rules *mask.Masker) []pseudonym.Finding {
	p := c.parts(rules)
	for _, call := range c.Calls {
		if holdsData(call.Op) {
			p.add(callsPart.Field("op"), new(codec.NewString(call.Op)))
		}
	}
	return slices.Compact(pseudonym.Audit(rules, p.list, c.Receipt))
}

// Renamed tells which keys and paths of the input hold pseudonyms.
func (c *Case) Renamed() *pseudonym.Renamed {
	return pseudonym.FindRenamed(pseudonym.Part{At: inputPart, Node: c.Input}, c.Receipt)
}

// NewCredentials returns the paths at which c holds a credential that is not a
// pseudonym, and before did not. The code that rewrote the case put it there.
func (c *Case) NewCredentials(before *Case) (paths []string) {
	known := map[pseudonym.Finding]bool{}
	for _, f := range before.AsStored().Audit(nil) {
		known[f] = true
	}
	for _, f := range c.AsStored().Audit(nil) {
		if !known[f] && strings.Contains(f.Reason, "credential") {
			known[f], paths = true, append(paths, f.Path)
		}
	}
	return paths
}

// AsStored returns c as it would be read from its file. Freshly encoded parts have another form.
func (c *Case) AsStored() *Case {
	if stored, err := Parse(c.Bytes()); err == nil {
		return stored
	}
	return c
}
