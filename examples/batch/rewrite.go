package main

import (
	"context"
	"database/sql"
	"fmt"
	"math"
	"slices"
	"strings"
)

// bugs are the mistakes of a rewrite. The zero value is the mended one.
type bugs struct {
	rounding   bool // rounds the discount, where the old code cuts it off
	ordering   bool // sorts the backorders
	idleUpdate bool // updates a row by zero for a cancelled line
	unknownSKU bool // fails the order, where the old code backorders the line
	emptyOrder bool // panics on an order with no lines
	catalogue  bool // loads the tenant's whole catalogue, which one tenant notices
}

var firstDraft = bugs{true, true, true, true, true, true}

// rewrite is the new allocator. It reads all of an order's stock in one query.
type rewrite struct {
	db *sql.DB
	bugs
}

func (r rewrite) allocate(ctx context.Context, o Order) (Allocation, error) {
	return inTransaction(ctx, r.db, func(tx *sql.Tx) (a Allocation, err error) {
		stock, err := r.load(ctx, tx, o)
		if err != nil {
			return a, err
		}
		for _, line := range o.Lines {
			shelves, known := stock[line.SKU]
			if !known && r.unknownSKU {
				return a, fmt.Errorf("unknown product %s", line.SKU)
			}
			if line.Quantity == 0 && known && r.idleUpdate {
				if err := takeStock(ctx, tx, o.Tenant, Pick{line.SKU, shelves[0].warehouse, 0}); err != nil {
					return a, err
				}
			}
			a.fill(line, shelves)
		}
		for _, pick := range a.Picks {
			if err := takeStock(ctx, tx, o.Tenant, pick); err != nil {
				return a, err
			}
		}
		if r.ordering {
			slices.Sort(a.Backordered)
		}
		a.Total -= r.discount(a.Total, o.Discount)
		return a, nil
	})
}

func (r rewrite) load(ctx context.Context, tx *sql.Tx, o Order) (map[string][]shelf, error) {
	if len(o.Lines) == 0 && !r.emptyOrder {
		return nil, nil
	}
	where, args := "tenant = $1 AND sku IN ($2", []any{o.Tenant, o.Lines[0].SKU}
	for _, line := range o.Lines[1:] {
		args = append(args, line.SKU)
		where += fmt.Sprintf(", $%d", len(args))
	}
	if where += ")"; r.catalogue {
		where, _, _ = strings.Cut(where, " AND")
		args = args[:1]
	}
	shelves, err := queryShelves(ctx, tx, where, args...)
	stock := map[string][]shelf{}
	for _, s := range shelves {
		stock[s.sku] = append(stock[s.sku], s)
	}
	return stock, err
}

func (a *Allocation) fill(line Line, shelves []shelf) {
	for _, s := range shelves {
		if n := min(line.Quantity, s.onHand); n > 0 {
			a.Picks = append(a.Picks, Pick{line.SKU, s.warehouse, n})
			a.Total += n * s.price
			line.Quantity -= n
		}
	}
	if line.Quantity > 0 {
		a.Backordered = append(a.Backordered, line.SKU)
	}
}

func (r rewrite) discount(total, percent int) int {
	if r.rounding {
		return int(math.Round(float64(total*percent) / 100))
	}
	return total * percent / 100
}
