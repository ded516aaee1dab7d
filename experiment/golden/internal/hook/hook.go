// Package hook gives goldentest what package golden does not export.
package hook

// EachCase is a func(visit func(name string, replay func() golden.Result))
// golden.ReplayOption, which package golden sets. The option hands every case to
// visit, which runs it by calling replay, or leaves it out of the Report.
var EachCase any
