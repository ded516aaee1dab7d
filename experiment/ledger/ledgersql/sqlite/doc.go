// Package sqlite opens a [ledgersql.DB] on an SQLite file, through
// modernc.org/sqlite.
package sqlite
