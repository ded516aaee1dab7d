// Package ledgerhttp puts outgoing HTTP requests in the ledger.
//
// The control's traffic is unchanged and still streams. A candidate's request
// is answered from the control's record, body and trailers included. Without an
// answer, a GET, HEAD, OPTIONS or TRACE is sent, and anything else fails with
// ledger.ErrWithheld.
//
// A request tells its side by its context. One that has lost it, as with
// http.Post or http.NewRequest, is still noticed on the side's own goroutine.
// From any other it looks like production to [Transport] and is sent. Give the
// candidate a client of its own, built on [CandidateTransport], to rule that out.
package ledgerhttp
