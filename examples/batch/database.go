package main

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"

	"github.com/penguin/penguin/experiment/ledger/ledgersql"
	"github.com/penguin/penguin/experiment/ledger/ledgersql/postgres"
	"github.com/penguin/penguin/experiment/ledger/ledgersql/sqlite"
)

func openDatabase(ctx context.Context, c config, dir string) (*ledgersql.DB, error) {
	if c.postgres != "" {
		return postgres.Open(ctx, c.postgres, c.postgresReader)
	}
	return sqlite.Open(ctx, filepath.Join(dir, "stock.db")+"?_pragma=journal_mode(WAL)&_pragma=synchronous(OFF)")
}

// restock makes the example's one table afresh.
func restock(ctx context.Context, db *sql.DB) error {
	random := rand.New(rand.NewPCG(1, 1))
	var rows []string
	for tenant := range tenants {
		catalogue := products
		if tenant == largeTenant {
			catalogue = largeCatalogue
		}
		for product := range catalogue {
			price := 100 + random.IntN(4000)
			for _, warehouse := range warehouses {
				rows = append(rows, fmt.Sprintf("('%s', '%s', '%s', %d, %d)", tenantName(tenant), skuName(product), warehouse, random.IntN(30), price))
			}
		}
	}
	statements := []string{
		`DROP TABLE IF EXISTS example_stock`,
		`CREATE TABLE example_stock (tenant TEXT, sku TEXT, warehouse TEXT, on_hand INTEGER, price INTEGER, PRIMARY KEY (tenant, sku, warehouse))`,
	}
	for chunk := range slices.Chunk(rows, 500) {
		statements = append(statements, `INSERT INTO example_stock VALUES `+strings.Join(chunk, ", "))
	}
	for _, statement := range statements {
		if _, err := db.ExecContext(ctx, statement); err != nil {
			return fmt.Errorf("restock: %w", err)
		}
	}
	return nil
}

// A shelf is one warehouse's stock of one product.
type shelf struct {
	sku, warehouse string
	onHand, price  int
}

func queryShelves(ctx context.Context, tx *sql.Tx, where string, args ...any) ([]shelf, error) {
	rows, err := tx.QueryContext(ctx, `SELECT sku, warehouse, on_hand, price FROM example_stock WHERE `+where+` ORDER BY tenant, sku, warehouse`, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var shelves []shelf
	for rows.Next() {
		var s shelf
		if err := rows.Scan(&s.sku, &s.warehouse, &s.onHand, &s.price); err != nil {
			return nil, err
		}
		shelves = append(shelves, s)
	}
	return shelves, rows.Err()
}

func takeStock(ctx context.Context, tx *sql.Tx, tenant string, p Pick) error {
	_, err := tx.ExecContext(ctx, `UPDATE example_stock SET on_hand = on_hand - $1 WHERE tenant = $2 AND sku = $3 AND warehouse = $4`,
		p.Quantity, tenant, p.SKU, p.Warehouse)
	return err
}

func inTransaction[T any](ctx context.Context, db *sql.DB, do func(*sql.Tx) (T, error)) (none T, err error) {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return none, err
	}
	defer func() { _ = tx.Rollback() }()
	result, err := do(tx)
	if err != nil {
		return none, err
	}
	return result, tx.Commit()
}

// checksum stands for all that the job did: its allocations and the stock left.
func checksum(ctx context.Context, db *sql.DB, allocations []Allocation) (string, error) {
	left, err := inTransaction(ctx, db, func(tx *sql.Tx) ([]shelf, error) { return queryShelves(ctx, tx, "1 = 1") })
	return fmt.Sprintf("%.6x", sha256.Sum256(fmt.Append(nil, allocations, left))), err
}
