package compare

func Concurrent() Rule { return extras.Concurrent() }

func (c *Comparison) Classify(f func(Difference) (Cause, bool)) { extras.Classify(c, f) }
