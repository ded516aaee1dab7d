package main

import (
	"fmt"
	"math/rand/v2"
)

// An Order asks for stock of one tenant.
type Order struct {
	ID       int
	Tenant   string
	Email    string
	Discount int // percent
	Lines    []Line
}

// A Line asks for one product.
type Line struct {
	SKU      string
	Quantity int
}

// An Allocation is the stock that was set aside for an order.
type Allocation struct {
	Picks       []Pick
	Backordered []string // SKUs, in the order of the lines
	Total       int
}

// A Pick is what one warehouse gives to one line.
type Pick struct {
	SKU, Warehouse string
	Quantity       int
}

const (
	tenants  = 80
	products = 25

	// One tenant has a far larger catalogue than its orders suggest.
	largeTenant    = 42
	largeCatalogue = 1500
)

var warehouses = []string{"WH-1", "WH-2"}

func tenantName(n int) string { return fmt.Sprintf("tenant-%d", n) }
func skuName(n int) string    { return fmt.Sprintf("SKU-%04d", n) }

// generateOrders returns the same orders for the same seed, among them the
// oddities that fifteen years of production collect.
func generateOrders(n int, seed uint64) []Order {
	random := rand.New(rand.NewPCG(seed, 0))
	orders := make([]Order, n)
	for i := range orders {
		o := Order{ID: i + 1, Tenant: tenantName(random.IntN(tenants)), Email: fmt.Sprintf("buyer%d@example.com", i+1)}
		if random.IntN(12) == 0 {
			o.Discount = 15
		}
		largest := 4
		if random.IntN(25) == 0 {
			largest = 80 // a bulk order
		}
		for _, product := range random.Perm(products)[:1+random.IntN(5)] {
			o.Lines = append(o.Lines, Line{skuName(product), 1 + random.IntN(largest)})
		}
		switch oddity := random.IntN(300); {
		case oddity < 1:
			o.Lines = nil // emptied by the buyer
		case oddity < 4:
			o.Lines[0].SKU = "SKU-RETIRED"
		case oddity < 10:
			o.Lines[0].Quantity = 0 // a cancelled line
		}
		orders[i] = o
	}
	return orders
}
