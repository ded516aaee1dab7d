// Package codec stores Go values as reviewable JSON and brings them back as
// they were. docs/formats.md describes the text.
//
//	value --Codec.Encode--> Node --Marshal--> text
//	value <--Codec.Decode-- Node <---Parse--- text
//
// A file is one tree: build it with [NewObject] around encoded values, and take
// it apart with [Node.Get]. Any subtree can be decoded at any later time, from
// any goroutine. Nothing here panics.
package codec

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// Kind is the shape of a Node.
type Kind uint8

// The kinds of Node.
const (
	Null    Kind = iota
	Bool         // Text is true or false
	Number       // Text is a JSON number
	String       // Text is any bytes
	List         // Items
	Object       // Items with names: a struct, or a map with text or integer keys
	Pairs        // any other map: Items are Lists of a key and a value
	Typed        // the value in an interface: Text names the type of Items[0]
	Pointer      // a pointer to Items[0], which is nil or another Pointer
	Error        // Text is the message; Items are named type, is, matches, timeout, value and wraps
)

var kindNames = [...]string{"null", "a boolean", "a number", "text", "a list", "an object", "a map", "a typed value", "a pointer to nil", "an error"}

func (k Kind) String() string { return kindNames[k] }

// Form says what an encoded Node stands for, where its Kind does not.
type Form uint8

// The forms. Parsed nodes are all Plain.
const (
	Plain     Form = iota
	Struct         // an Object whose names are code
	NumberMap      // an Object whose names are integers
	Time           // a String
	Duration       // a String
	Numeric        // a String that spells a number: NaN, a complex or big number, a decimal
	Hex            // a String that spells a byte array
	Marshaled      // a String that must parse as its Type
	Constant       // a String that is nobody's data
)

// A Node is a value as an ordered tree. The zero Node is null.
type Node struct {
	Kind  Kind
	Form  Form
	Name  string // in the Object or Error above
	Text  string
	Items []Node

	// Encode leaves these for masking. They are not stored.
	Tag  reflect.StructTag // of the field called Name
	Type reflect.Type
}

// NodeSize is the bytes in a Node, less its strings and items.
var NodeSize = int(reflect.TypeFor[Node]().Size())

// NewObject returns an Object of members made with [Node.Named], in that order.
func NewObject(members ...Node) Node { return Node{Kind: Object, Form: Struct, Items: members} }

// NewList returns a List.
func NewList(items ...Node) Node { return Node{Kind: List, Items: items} }

// NewString returns a String.
func NewString(text string) Node { return Node{Kind: String, Text: text} }

// NewInt returns a Number.
func NewInt(n int64) Node { return Node{Kind: Number, Text: strconv.FormatInt(n, 10)} }

// NewBool returns a Bool.
func NewBool(b bool) Node { return Node{Kind: Bool, Text: strconv.FormatBool(b)} }

// Named returns n as a member of an Object.
func (n Node) Named(name string) Node {
	n.Name = name
	return n
}

// Get returns the member called name, or nil. It accepts a nil n.
func (n *Node) Get(name string) *Node {
	if n == nil {
		return nil
	}
	for i := range n.Items {
		if n.Items[i].Name == name {
			return &n.Items[i]
		}
	}
	return nil
}

// Equal reports whether two trees are written alike, their own names aside.
func Equal(a, b *Node) bool { return order(a, b) == 0 }

func order(a, b *Node) int {
	if c := cmp.Or(cmp.Compare(a.Kind, b.Kind), strings.Compare(a.Text, b.Text), cmp.Compare(len(a.Items), len(b.Items))); c != 0 {
		return c
	}
	for i := range a.Items {
		x, y := &a.Items[i], &b.Items[i]
		if c := cmp.Or(strings.Compare(x.Name, y.Name), order(x, y)); c != 0 {
			return c
		}
	}
	return 0
}

// SortKeys puts the entries of an encoded map in their stored order.
func (n *Node) SortKeys() {
	switch {
	case n.Kind == Pairs:
		slices.SortFunc(n.Items, func(a, b Node) int { return order(&a, &b) })
	case n.Form == NumberMap:
		slices.SortFunc(n.Items, func(a, b Node) int {
			return cmp.Or(cmp.Compare(len(a.Name), len(b.Name)), strings.Compare(a.Name, b.Name))
		})
	case n.Kind == Object && n.Form == Plain:
		slices.SortFunc(n.Items, func(a, b Node) int { return strings.Compare(a.Name, b.Name) })
	}
}
