// Package prom exports experiments to Prometheus.
//
// [New] returns a publisher that counts within one process, which suits a
// service. A job that lives for seconds needs totals that outlive it:
// [FromStore] exports a store's, to be scraped, pushed to a Pushgateway or
// written as a textfile. Their names begin with penguin_store_, so that no
// query adds the two kinds up by accident. [Rules] alerts on either or both.
//
// Keys, a call's labels and fingerprints never become metric labels: there are
// too many of them. Use a report or the logs for those.
package prom

import _ "embed" // for the rules

//go:embed rules.yml
var rules string

// Rules returns a Prometheus rule file with alerts for these metrics.
func Rules() string { return rules }
