package shadow

import "bytes"

// Kept makes a trial an experiment.KeptTrial, for golden.HandlerMismatches.
func (t *trial) Kept() (input, output any) {
	response := t.tap.Response()
	response.Body = bytes.Clone(response.Body) // the tap's is used again
	return t.tap.Request(), response
}
