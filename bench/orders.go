// Package bench times Penguin against its peers. It is a module of its own so
// that the peers stay out of the library's go.mod.
package bench

import (
	"strconv"
	"time"
)

// OrderLine is the record that most benchmarks compare and copy.
type OrderLine struct {
	ID, Quantity, Price int64
	SKU, Warehouse      string
	Due                 time.Time
	Attributes          map[string]string
}

// OrderLines builds n lines that share no memory with those of another call.
func OrderLines(n int) []OrderLine {
	lines := make([]OrderLine, n)
	for i := range lines {
		lines[i] = OrderLine{
			ID:        int64(i),
			Quantity:  int64(i%7 + 1),
			Price:     int64(100 + i%900),
			SKU:       "SKU-" + strconv.Itoa(i),
			Warehouse: "WH-" + strconv.Itoa(i%12),
			Due:       time.Unix(1_700_000_000+int64(i), 0).UTC(),
			Attributes: map[string]string{
				"size": "S" + strconv.Itoa(i%5),
				"lot":  "L" + strconv.Itoa(i%40),
			},
		}
	}
	return lines
}
