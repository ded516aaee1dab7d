// Package digests lends package store the clustering behind publisher.Summary,
// so that there is one, and it and its stored form stay out of the public API.
package digests

import "encoding/json"

// A Digest is what is known about one candidate, in bounded memory. Digests made
// in different processes can be merged, and kept as JSON. It is not safe for
// concurrent use. Result and Report are package publisher's, which imports this one.
type Digest[Result, Report any] interface {
	Add(*Result)
	Merge(later Digest[Result, Report])
	Report(experiment, candidate string) Report
	json.Marshaler
	json.Unmarshaler
}

var maker func() any

// Provide is called once, as package publisher is initialised.
func Provide[Result, Report any](empty func() Digest[Result, Report]) {
	maker = func() any { return empty() }
}

// New returns an empty Digest.
func New[Result, Report any]() Digest[Result, Report] { return maker().(Digest[Result, Report]) }
