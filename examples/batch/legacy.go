package main

import (
	"context"
	"database/sql"
)

// legacy is the old allocator. It reads and updates the stock line by line.
type legacy struct{ db *sql.DB }

func (l legacy) allocate(ctx context.Context, o Order) (Allocation, error) {
	return inTransaction(ctx, l.db, func(tx *sql.Tx) (a Allocation, err error) {
		for _, line := range o.Lines {
			shelves, err := queryShelves(ctx, tx, "tenant = $1 AND sku = $2", o.Tenant, line.SKU)
			if err != nil {
				return a, err
			}
			wanted := line.Quantity
			for _, s := range shelves {
				if n := min(wanted, s.onHand); n > 0 {
					pick := Pick{line.SKU, s.warehouse, n}
					if err := takeStock(ctx, tx, o.Tenant, pick); err != nil {
						return a, err
					}
					a.Picks = append(a.Picks, pick)
					a.Total += n * s.price
					wanted -= n
				}
			}
			if wanted > 0 {
				a.Backordered = append(a.Backordered, line.SKU)
			}
		}
		a.Total -= a.Total * o.Discount / 100
		return a, nil
	})
}
