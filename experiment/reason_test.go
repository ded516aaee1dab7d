package experiment

import "testing"

func TestAReasonsKindKeepsItsProblemAndDropsItsValues(t *testing.T) {
	for reason, want := range map[string]string{
		"the response is larger than the limit: 1024 bytes":          "the response is larger than the limit",
		"the control was still running after 1m0s":                   "the control was still running after",
		"the candidate's write sql_begin was withheld: add a ledger": "the candidate's write * was withheld",
		"call http-get: the connection was upgraded":                 "call *: the connection was upgraded",
		"call charge: it panicked; see the log":                      "call charge: it panicked",
		"no stock of SKU-12 for order a17":                           "no stock of * for order",
		"no stock for <masked 0a955f77>":                             "no stock for",
		": 12":                                                       "",
	} {
		if got := kindOfReason(reason); got != want {
			t.Errorf("%q is of kind %q, want %q", reason, got, want)
		}
	}
}
