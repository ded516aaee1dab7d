package casefile

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/penguin/penguin/internal/codec"
	"github.com/penguin/penguin/internal/journal"
)

const versionName = "penguin_case"

var modeNames = []string{journal.Read: "read", journal.Write: "write", journal.Clock: "clock", journal.Draw: "draw"}

// A member ties a name in the file to the variable of a T that holds it.
type member[T any] struct {
	name string
	at   func(*T) any
}

// versioned is a case as its file has it.
type versioned struct {
	Case
	version int
}

var caseMembers = []member[versioned]{
	{versionName, func(c *versioned) any { return &c.version }},
	{"kind", func(c *versioned) any { return (*string)(&c.Kind) }},
	{"captured", func(c *versioned) any { return &c.Captured }},
	{"expires", func(c *versioned) any { return &c.Expires }},
	{"mismatch", func(c *versioned) any { return &c.Mismatch }},
	{"masked", func(c *versioned) any { return &c.Masked }},
	{"baseline", func(c *versioned) any { return &c.Baseline }},
	{"step", func(c *versioned) any { return &c.Step }},
	{"steps", func(c *versioned) any { return &c.Steps }},
	{"input", func(c *versioned) any { return &c.Input }},
	{"setting", func(c *versioned) any { return &c.Setting }},
	{"input_after", func(c *versioned) any { return &c.InputAfter }},
	{"output", func(c *versioned) any { return &c.Output }},
	{"error", func(c *versioned) any { return &c.Error }},
	{"calls", func(c *versioned) any { return &c.Calls }},
	{"sealed", func(c *versioned) any { return &c.Sealed }},
	{"pseudonyms", func(c *versioned) any { return (*string)(&c.Receipt) }},
}

var callMembers = []member[Call]{
	{"op", func(c *Call) any { return &c.Op }},
	{"op_masked", func(c *Call) any { return &c.OpMasked }},
	{"mode", func(c *Call) any { return &c.Mode }},
	{"parent", func(c *Call) any { return &c.Parent }},
	{"args", func(c *Call) any { return &c.Args }},
	{"result", func(c *Call) any { return &c.Result }},
	{"error", func(c *Call) any { return &c.Error }},
}

// Bytes returns the text of the file. Equal cases give equal bytes.
func (c *Case) Bytes() []byte {
	return codec.Marshal(new(object(caseMembers, &versioned{*c, Version})))
}

// object leaves out the members that are zero, but for a call's mode.
func object[T any](members []member[T], of *T) codec.Node {
	var items []codec.Node
	for _, m := range members {
		var n codec.Node
		var present bool
		switch at := m.at(of).(type) {
		case *int:
			n, present = codec.NewInt(int64(*at)), *at != 0
		case *string:
			n, present = codec.NewString(*at), *at != ""
		case *bool:
			n, present = codec.NewBool(*at), *at
		case *time.Time:
			n, present = codec.NewString(at.Format(time.DateOnly)), !at.IsZero()
		case *journal.Mode:
			n, present = codec.NewString(modeNames[*at]), true
		case **codec.Node:
			if present = *at != nil; present {
				n = **at
			}
		case *[]Call:
			n, present = codec.NewList(), len(*at) > 0
			for i := range *at {
				n.Items = append(n.Items, object(callMembers, &(*at)[i]))
			}
		}
		if present {
			items = append(items, n.Named(m.name))
		}
	}
	return codec.NewObject(items...)
}

// Parse reads a file as git and editors leave it. The error says whether it is
// damaged, no case at all, or of a newer format.
func Parse(data []byte) (*Case, error) { return parse(data, new(codec.Memory)) }

func parse(data []byte, into *codec.Memory, apart ...string) (*Case, error) {
	root, err := into.Parse(data, apart...)
	if err != nil {
		return nil, fmt.Errorf("the file is damaged: %w", diagnose(data, err))
	}
	version := root.Get(versionName)
	if version == nil {
		return nil, fmt.Errorf("the file is not a case: it has no %q; keep other JSON files out of the folder", versionName)
	}
	if n, _ := strconv.ParseFloat(version.Text, 64); n > Version {
		return nil, fmt.Errorf("the file has the newer format version %.20s, and this release of Penguin reads up to %d: upgrade it", version.Text, Version)
	}
	c := new(versioned)
	if err = fill(caseMembers, c, &root); err == nil {
		err = c.check(c.version)
	}
	if err != nil {
		return nil, fmt.Errorf("the file is damaged: %w", err)
	}
	return &c.Case, nil
}

// diagnose names the usual ways in which git spoils a file.
func diagnose(data []byte, err error) error {
	switch {
	case len(bytes.TrimSpace(data)) == 0:
		return errors.New("it is empty")
	case bytes.HasPrefix(data, []byte("version https://git-lfs")):
		return errors.New("it is a Git LFS pointer; run git lfs pull")
	case bytes.HasPrefix(data, []byte("<<<<<<< ")), bytes.Contains(data, []byte("\n<<<<<<< ")):
		return fmt.Errorf("it has the marks of a merge conflict: %w", err)
	}
	return err
}

func fill[T any](members []member[T], into *T, n *codec.Node) error {
	if n.Kind != codec.Object {
		return fmt.Errorf("%v stands where an object should", n.Kind)
	}
	for i := range n.Items {
		item := &n.Items[i]
		at := slices.IndexFunc(members, func(m member[T]) bool { return m.name == item.Name })
		if at < 0 {
			return fmt.Errorf("the member %.40q is unknown", item.Name)
		}
		if err := set(members[at].at(into), item); err != nil {
			return fmt.Errorf("%s: %w", members[at].name, err)
		}
	}
	return nil
}

func set(at any, n *codec.Node) (err error) {
	ok, want := false, ""
	switch at := at.(type) {
	case *int:
		*at, err = strconv.Atoi(n.Text)
		ok, want = err == nil && n.Kind == codec.Number, "a whole number"
	case *string:
		*at, ok, want = n.Text, n.Kind == codec.String, "text"
	case *bool:
		*at, ok, want = n.Text == "true", n.Kind == codec.Bool, "true or false"
	case *time.Time:
		*at, err = time.Parse(time.DateOnly, n.Text)
		ok, want = err == nil, `a date such as "2030-12-31"`
	case *journal.Mode:
		i := slices.Index(modeNames, n.Text)
		*at, ok, want = journal.Mode(i), i >= 0, "read, write, clock or draw"
	case **codec.Node:
		*at, ok = n, true
	case *[]Call:
		*at, ok, want = make([]Call, len(n.Items)), n.Kind == codec.List, "a list"
		for i := 0; ok && i < len(*at); i++ {
			if err := (*at)[i].fill(&n.Items[i], i); err != nil {
				return fmt.Errorf("call %d: %w", i+1, err)
			}
		}
	}
	if !ok {
		return fmt.Errorf("want %s, not %v %.40q", want, n.Kind, n.Text)
	}
	return nil
}

func (c *Call) fill(n *codec.Node, index int) error {
	switch err := fill(callMembers, c, n); {
	case err != nil:
		return err
	case n.Get("mode") == nil:
		return errors.New(`"mode" is missing`)
	case c.Parent < 0 || c.Parent > index:
		return fmt.Errorf("its parent %d is not an earlier call", c.Parent)
	}
	return nil
}

func (c *Case) check(version int) error {
	switch {
	case version < 1:
		return fmt.Errorf("%s: %d is no version; want %d", versionName, version, Version)
	case c.Kind == Ledger:
		return nil
	case c.Kind != Function && c.Kind != HTTP:
		return fmt.Errorf("kind: want function, http or ledger, not %.40q", c.Kind)
	case c.Input == nil:
		return errors.New(`"input" is missing`)
	case c.Output == nil:
		return errors.New(`"output" is missing`)
	}
	return nil
}
