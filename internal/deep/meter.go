package deep

// Meter bounds a comparison. A nil *Meter sets no limit.
type Meter struct {
	Left       int64 // bytes that may still be read; negative once the limit has been passed
	Concurrent bool  // Guarded counts as Live
}

const unlimited = 1 << 62

func (m *Meter) start() Meter {
	if m == nil {
		return Meter{Left: unlimited}
	}
	return *m
}

func (m *Meter) settle(used Meter) {
	if m != nil {
		m.Left = used.Left
	}
}

// spend takes n bytes and reports whether they were there.
func (m *Meter) spend(n int64) bool {
	m.Left -= n
	return m.Left >= 0
}
