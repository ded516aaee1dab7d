package deep

import (
	"time"
	"unsafe"
)

// blockBytes is how much of each side is compared at a time. Both fit the first-level
// cache, and the processor fetches much of the next block meanwhile.
const blockBytes = 4096

// values compares n > 0 neighbouring values. It takes a block of them step by step,
// as columns, so that choosing the step is paid once a block and each loop is tight.
func (c *comparer) values(p *plan, a, b unsafe.Pointer, n int) bool {
	if p.dense {
		return bytesAt(a, p.size*uintptr(n)) == bytesAt(b, p.size*uintptr(n))
	}
	if n > 1 && uintptr(n)*p.size > blockBytes {
		block := max(1, int(blockBytes/p.size))
		for i := 0; i < n; i += block {
			if !c.values(p, p.index(a, i), p.index(b, i), min(block, n-i)) {
				return false
			}
		}
		return true
	}
	for i := range p.steps {
		s := &p.steps[i]
		col := column{unsafe.Add(a, s.offset), unsafe.Add(b, s.offset), max(p.size, 1), max(p.size*uintptr(n), 1)}
		var equal bool
		switch s.op {
		case opBytes:
			equal = col.equalBytes(s.size)
		case opString:
			equal = col.equalStrings(&c.Meter)
		case opTime:
			equal = col.equalTimes()
		case opFloat32:
			equal = equalFloats[float32](col)
		case opFloat64:
			equal = equalFloats[float64](col)
		case opStringMap:
			equal = c.stringMaps(s.plan, col)
		default:
			equal = c.others(s, col)
		}
		if !equal {
			return false
		}
	}
	return true
}

// A column is one field of several values on each side: at offsets 0, stride, ... up to end.
type column struct {
	a, b        unsafe.Pointer
	stride, end uintptr
}

func cells[T any](col column, offset uintptr) (a, b *T) {
	return (*T)(unsafe.Add(col.a, offset)), (*T)(unsafe.Add(col.b, offset))
}

func (col column) equalBytes(size uintptr) bool {
	switch size {
	case 1:
		return equalCells[[1]byte](col)
	case 4:
		return equalCells[[4]byte](col)
	case 8:
		return equalCells[[8]byte](col)
	case 16:
		return equalCells[[16]byte](col)
	case 24:
		return equalCells[[16]byte](col) && equalCells[[8]byte](column{unsafe.Add(col.a, 16), unsafe.Add(col.b, 16), col.stride, col.end})
	}
	for i := uintptr(0); i < col.end; i += col.stride {
		if bytesAt(unsafe.Add(col.a, i), size) != bytesAt(unsafe.Add(col.b, i), size) {
			return false
		}
	}
	return true
}

func equalCells[T [1]byte | [4]byte | [8]byte | [16]byte](col column) bool {
	for i := uintptr(0); i < col.end; i += col.stride {
		if x, y := cells[T](col, i); bytesAt(unsafe.Pointer(x), unsafe.Sizeof(*x)) != bytesAt(unsafe.Pointer(y), unsafe.Sizeof(*y)) {
			return false
		}
	}
	return true
}

func equalFloats[T float32 | float64](col column) bool {
	for i := uintptr(0); i < col.end; i += col.stride {
		if x, y := cells[T](col, i); *x != *y && (*x == *x || *y == *y) {
			return false
		}
	}
	return true
}

func (col column) equalStrings(m *Meter) bool {
	left := m.Left
	for i := uintptr(0); i < col.end; i += col.stride {
		x, y := cells[string](col, i)
		n := len(*x)
		if n != len(*y) {
			m.Left = left
			return false
		}
		left -= int64(n)
		var equal bool
		// Short strings are the usual ones: two overlapping loads spare them a call.
		switch p, q := unsafe.Pointer(unsafe.StringData(*x)), unsafe.Pointer(unsafe.StringData(*y)); {
		case n >= 4 && n <= 8:
			equal = *at[[4]byte](p) == *at[[4]byte](q) && *at[[4]byte](unsafe.Add(p, n-4)) == *at[[4]byte](unsafe.Add(q, n-4))
		case n > 8 && n <= 16:
			equal = *at[[8]byte](p) == *at[[8]byte](q) && *at[[8]byte](unsafe.Add(p, n-8)) == *at[[8]byte](unsafe.Add(q, n-8))
		default:
			equal = left >= 0 && *x == *y
		}
		if !equal {
			m.Left = left
			return false
		}
	}
	m.Left = left
	return left >= 0
}

func (col column) equalTimes() bool {
	for i := uintptr(0); i < col.end; i += col.stride {
		if x, y := cells[time.Time](col, i); *x != *y && !sameInstantAndOffset(*x, *y) {
			return false
		}
	}
	return true
}

func sameInstantAndOffset(a, b time.Time) bool {
	_, aOffset := a.Zone()
	_, bOffset := b.Zone()
	// Time.Equal would go by the monotonic readings.
	return aOffset == bOffset && a.Unix() == b.Unix() && a.Nanosecond() == b.Nanosecond()
}

func (c *comparer) others(s *step, col column) bool {
	for i := uintptr(0); i < col.end; i += col.stride {
		a, b := unsafe.Add(col.a, i), unsafe.Add(col.b, i)
		if s.op == opOtherOrEmpty && s.plan.lenAt(a) == 0 && s.plan.lenAt(b) == 0 {
			continue
		}
		if !c.other(s.plan, a, b) {
			return false
		}
	}
	return true
}
