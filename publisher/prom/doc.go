// Package prom exports experiments to Prometheus.
//
// [New] returns a publisher that counts within one process, which suits a
// service. [Collector] exports [Totals] that are kept elsewhere under the same
// names, so that one set of alert rules serves both.
//
// Keys, a call's labels and fingerprints never become metric labels: there are
// too many of them. Use a publisher.Summary or the logs for those.
package prom
