package shadow

// Kept makes a trial an experiment.KeptTrial, for golden.HandlerMismatches.
func (t *trial) Kept() (input, output any) { return t.tap.Request(), t.tap.Response() }
