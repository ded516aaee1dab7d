// Package jsonvalue reads JSON by meaning, losing nothing that could tell two
// documents apart: numbers are exact, repeated names are kept, and lone
// surrogates stay distinct.
//
// jsontext decides what is valid. A valid document is then indexed into a flat
// list of nodes, which [Compare] holds another against, [Parse] turns into a tree
// and [Read] gives one by one.
package jsonvalue
