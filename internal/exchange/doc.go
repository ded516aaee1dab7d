// Package exchange records HTTP requests and responses as they are on the
// wire, and says how two responses differ.
//
// A [Response] comes from one of three places: [Fetch] asks a server, [Serve]
// runs a handler against a model of net/http, and a [Tap] listens to a handler
// that is answering a real client. The last two share one model, so the same
// calls on a ResponseWriter give the same record.
package exchange
