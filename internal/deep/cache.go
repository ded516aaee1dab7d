package deep

import (
	"reflect"
	"sync"
	"sync/atomic"
	"unsafe"
)

// Plans are found for every call and every interface value, so they live in an
// insert-only hash table that is read in a few instructions, without a lock.
var (
	planTable atomic.Pointer[planSlots]
	planCount int
	compiling sync.Mutex // guards planCount and all inserts
)

type planSlots []atomic.Pointer[plan] // a power of two long, at most a quarter full

const goldenRatio = 0x9E3779B97F4A7C15

// spread hashes an address. One multiplication would leave some regular strides in a few slots.
func spread(address uintptr) uint64 {
	h := uint64(address) * goldenRatio
	return (h ^ h>>32) * goldenRatio >> 32
}

func planOf(t reflect.Type) *plan { return planByID(typeID(t)) }

func planByID(id unsafe.Pointer) *plan {
	if p := knownPlan(id); p != nil {
		return p
	}
	return compile(typeOfID(id))
}

func knownPlan(id unsafe.Pointer) *plan {
	table := planTable.Load()
	if table == nil {
		return nil
	}
	for i := spread(uintptr(id)); ; i++ {
		if p := (*table)[i&uint64(len(*table)-1)].Load(); p == nil || p.id == id {
			return p
		}
	}
}

func compile(t reflect.Type) *plan {
	compiling.Lock()
	defer compiling.Unlock()
	c := compiler{plans: map[reflect.Type]*plan{}}
	root := c.refer(t)
	for i := 0; i < len(c.queue); i++ {
		c.complete(c.queue[i])
	}
	for _, p := range c.queue {
		publish(p)
	}
	return root
}

func publish(p *plan) {
	var table planSlots
	if current := planTable.Load(); current != nil {
		table = *current
	}
	if planCount++; planCount*4 > len(table) {
		larger := make(planSlots, max(256, 2*len(table)))
		for i := range table {
			if old := table[i].Load(); old != nil {
				larger.insert(old)
			}
		}
		planTable.Store(&larger)
		table = larger
	}
	table.insert(p)
}

func (s planSlots) insert(p *plan) {
	for i := spread(uintptr(p.id)); !s[i&uint64(len(s)-1)].CompareAndSwap(nil, p); {
		i++
	}
}
