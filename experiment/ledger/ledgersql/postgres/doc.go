// Package postgres opens a [ledgersql.DB] on PostgreSQL 14 or later, through
// pgx's database/sql driver.
package postgres
