// Package store keeps the results of experiments for months, in a SQLite file
// or a PostgreSQL database that many processes share.
//
// # In a job
//
// [Open] a store, make a [Migration], and give it to one experiment as its
// sampler, publisher and source of phantoms. For results alone, the [Store] is
// itself a publisher. Results are added up in memory and written every two
// seconds and at Close, so a store that is down, locked or full costs the
// experiment's caller nothing.
//
// # Drivers
//
// The package links no driver. Import the one that you use:
//
//	import _ "modernc.org/sqlite"              // for a file
//	import _ "github.com/jackc/pgx/v5/stdlib"  // for PostgreSQL
//
// # Reading and control
//
// [Store.Experiments], [Store.Report] and [Store.Trend] read.
// [Store.MoveRamp], [Store.AddPhantom], [Store.RemovePhantom] and [Store.Retire]
// reach running jobs within seconds.
// None of them creates a store. All the text that they return is masked
// but is still users' text: escape it where it is shown.
package store
