// Package dashboard shows the experiments in a store as web pages: the verdict,
// penguins over time, their causes with examples, both latencies and the ramp.
//
// [Handler] only reads. Its pages run no script and load nothing, and their
// links are query strings, so it works under any path and behind any proxy.
//
// It has no login. What it shows is masked, but names, keys, paths and numbers
// are readable: mount it behind your own authentication, or on loopback.
package dashboard
