// Package ledgersql runs experiments on code that uses database/sql.
//
// Package [github.com/penguin/penguin/experiment/ledger/ledgersql/postgres]
// or [github.com/penguin/penguin/experiment/ledger/ledgersql/sqlite] opens
// a [DB], which has a handle for each side and is the sandbox that joins them.
// List it beside a ledger, which says how the calls are compared.
//
// # The control
//
// [DB.Control] is the program's ordinary handle. In a sampled call it records
// statements, transactions and their answers.
//
// # The candidate
//
// [DB.Candidate] cannot write: the database sees to that. Its writes are
// recorded, and answered with what the control got. Its reads are answered from
// the record too, or else from a snapshot pinned before the control ran.
//
// # Contexts
//
// A statement belongs to a call through its context, or through that of its
// transaction. Use the methods that take one.
package ledgersql
