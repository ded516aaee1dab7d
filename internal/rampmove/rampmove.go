// Package rampmove carries a move from package ramp, which makes it, to package
// steering, which reads it, without showing its parts to users.
package rampmove

// A Kind is where a Move goes. The zero Kind goes nowhere.
type Kind uint8

// The kinds.
const (
	Up Kind = iota + 1
	Down
	ToStep
	ToProbability
)

// A Move is a change that a person asks for.
type Move struct {
	kind        Kind
	number      int
	probability float64
}

// New returns a Move. Only ToStep uses the number, and ToProbability the probability.
func New(kind Kind, number int, probability float64) Move { return Move{kind, number, probability} }

// Parts returns what New was given.
func (m Move) Parts() (kind Kind, number int, probability float64) {
	return m.kind, m.number, m.probability
}
