// Package shadow runs an experiment on HTTP traffic. The control answers the
// client; a candidate then gets its own copy of the request, and the two
// responses are compared byte for byte.
//
// [Handler] does this for two handlers in one process, and [Proxy] for two
// servers in any language.
//
// # Rules
//
// Differences stand at the paths Status, Header["Name"], Body, Trailer["Name"]
// and Interim[0]. JSON members and form fields are beneath Body, as in
// Body.items[3].price. Give [JSONByMeaning], [IgnoreHeader], [IgnoreCookieValue],
// [IgnoreCompression] or any rule of package compare to experiment.WithRules.
//
// # Keys, labels and conditions
//
// The input of experiment.WithKey, WithLabels and WithCondition is the
// *http.Request. They must not read its body. Every result also has the label
// "route", such as "GET /users/{id}".
package shadow
