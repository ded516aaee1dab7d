// Package deep compares, hashes and copies arbitrary Go values, unexported
// fields included. It is the only package of the module that uses unsafe.
//
// # One table
//
// [ClassOf] and [Fields] say what a type is and which of its fields are data.
// Comparing, copying, rendering and storing all ask them, so they cannot
// disagree.
//
// # Plans
//
// A type is compiled once into a plan: a flat list of offsets in which nested
// structs are inlined and neighbouring integers merged into one span. [Equal],
// [Hash] and [Copy] run plans over raw memory and use reflection only to
// allocate and for uncommon map types.
//
// # Any shape
//
// Recursion stops at a fixed depth and goes on from a list on the heap, so no
// value overflows the stack. References already followed are remembered, so
// cycles end and shared parts are not walked over and over.
//
// # Certainty
//
// Equal answers true only if two values are certainly equal. False means
// "look closer": package compare then finds the difference, or the reason why
// there is no telling. Nothing here consumes a stream, takes a lock or writes
// to the values that it is given.
package deep
