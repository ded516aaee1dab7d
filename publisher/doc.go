// Package publisher defines what an experiment reports, and where it goes.
//
// # Results
//
// Each sampled call gives one [Result] for each candidate. Values are masked
// on their way in, by [Result.Describe], so no [Publisher] ever sees a raw one.
// Calls that were not sampled are only counted, in [Stats].
//
// # Logs
//
// [Zap] and [Slog] write one line for each result, behind its cause's emoji,
// and limit a flood by fingerprint so that a rare cause still shows. [Stderr]
// is the default logger.
//
// # Clusters
//
// A [Summary] turns thousands of results into a ranked list of causes, and
// names the keys for which the candidate is slower.
//
// # Metrics
//
// The subpackage prom exports counts and latencies to Prometheus.
//
// # Your own
//
// Implement [Publisher] or use [Func]; add [Flusher] to be drained when the
// experiment closes, and [Watcher] to read its counters.
package publisher
