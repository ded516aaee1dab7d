package soak

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
)

// private is in every order, and must be in no result, log or file.
const private = "hanako.private"

var errEmptyOrder = errors.New("the order has no lines")

type order struct {
	ID     int64
	Tenant string
	Email  string
	Lines  []line
	Tags   map[string]int
}

type line struct{ SKU, Quantity int }

type bill struct {
	Order    int64
	Email    string
	Amounts  []int
	Total    int
	Rounding int    // a rule accepts a difference
	Discount int    // the store accepts a difference, at times
	Serial   uint64 // set only by a noisy control
	Trace    uint32 // a rule ignores it
}

const (
	skus    = 50
	tenants = 100 // few, so that the tables of keys are full when the heap is first read
)

func newOrder(id int64, r *rand.Rand) *order {
	o := &order{ID: id, Tenant: fmt.Sprintf("tenant-%d", r.IntN(tenants)), Email: private + "@example.com", Tags: map[string]int{"rush": r.IntN(2)}}
	for range 1 + r.IntN(4) {
		o.Lines = append(o.Lines, line{r.IntN(skus), 1 + r.IntN(9)})
	}
	return o
}

func (o *order) clone() *order {
	return &order{o.ID, o.Tenant, o.Email, slices.Clone(o.Lines), map[string]int{"rush": o.Tags["rush"]}}
}

func (o *order) equal(p *order) bool {
	return o.ID == p.ID && o.Tenant == p.Tenant && o.Email == p.Email && slices.Equal(o.Lines, p.Lines) && len(o.Tags) == len(p.Tags) && o.Tags["rush"] == p.Tags["rush"]
}

func (o *order) scribble() {
	clear(o.Lines)
	o.Tags["scribbled"]++
}

func (b bill) equal(c bill) bool {
	return b.Order == c.Order && b.Email == c.Email && slices.Equal(b.Amounts, c.Amounts) && b.Total == c.Total && b.Rounding == c.Rounding && b.Discount == c.Discount
}

// A service is either side of an experiment.
type service = func(context.Context, *order) (bill, error)

func unitPrice(sku int) int { return 100 + 7*sku }

// price is the right answer.
func price(_ context.Context, o *order) (bill, error) {
	if len(o.Lines) == 0 {
		return bill{}, errEmptyOrder
	}
	b := bill{Order: o.ID, Email: o.Email, Trace: rand.Uint32()}
	for _, l := range o.Lines {
		amount := l.Quantity * unitPrice(l.SKU)
		b.Amounts, b.Total = append(b.Amounts, amount), b.Total+amount
	}
	return b, nil
}
