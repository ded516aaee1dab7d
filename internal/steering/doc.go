// Package steering is the arithmetic of a ramp: the steps that a person or the
// evidence takes, the guards, and the verdict. Time is always an argument.
// Package store keeps the state and applies it.
package steering
