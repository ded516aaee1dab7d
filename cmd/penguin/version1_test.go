package main

import "testing"

// The folder stands for what users have stored, so it is never recorded anew.
func TestAVersion1RecordingIsCheckedWhole(t *testing.T) {
	const recording, person = "testdata/version1", `{"email":"user@example.org","state":"paid"}`
	t.Setenv("PENGUIN_KEY", "the key of all the tests")
	same := startService(t, answering(200, person, "Content-Type", "application/json"))
	penguin(t, "diff", "--against", recording, same.URL, "--unsafe").want(t, exitOK, "Same: 2 same")
	if got := same.last.Header.Get("X-Api-Key"); got != "k3yfromfile" {
		t.Errorf("the key was sent as %q", got)
	}
	other := startService(t, answering(200, person+"\n", "Content-Type", "application/json"))
	penguin(t, "diff", "--against", recording, other.URL, "--unsafe").want(t, exitFailed, "2 different")
}
