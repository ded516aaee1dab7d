package deep

// Meter bounds a comparison. A nil *Meter sets no limit.
type Meter struct {
	Left       int64 // bytes that may still be read; negative once the limit has been passed
	Concurrent bool  // Guarded counts as Live
}
