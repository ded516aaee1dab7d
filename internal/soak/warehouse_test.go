package soak

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/penguin/penguin/experiment"
	"github.com/penguin/penguin/experiment/ledger"
	"github.com/penguin/penguin/experiment/ledger/ledgerhttp"
	"github.com/penguin/penguin/experiment/ledger/ledgersql"
)

const (
	selectPrice = "SELECT price FROM prices WHERE sku = $1"
	addSale     = "UPDATE sales SET total = total + $1"
)

// A warehouse is a service with effects: in a database, at a payment server and
// in memory. Each must in the end hold what the callers were billed.
type warehouse struct {
	db       *ledgersql.DB
	payments *httptest.Server
	client   *http.Client

	billed, charged, booked atomic.Int64
}

func newWarehouse(t *testing.T, db *ledgersql.DB) *warehouse {
	w := &warehouse{db: db}
	db.Control.SetMaxOpenConns(1) // so that one leaked connection stops the run
	statements := []string{"CREATE TABLE prices (sku int PRIMARY KEY, price int)", "CREATE TABLE sales (total bigint)", "INSERT INTO sales VALUES (0)"}
	for sku := range skus {
		statements = append(statements, fmt.Sprintf("INSERT INTO prices VALUES (%d, %d)", sku, unitPrice(sku)))
	}
	for _, statement := range statements {
		_, err := db.Control.Exec(statement)
		must(t, err)
	}
	w.payments = httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var amount int64
		_, _ = fmt.Fscan(r.Body, &amount) // a bad body shows in the sum
		w.charged.Add(amount)
	}))
	w.client = &http.Client{Transport: ledgerhttp.Transport(pooledTransport(w.payments))}
	t.Cleanup(func() {
		w.payments.Close()
		must(t, db.Close())
	})
	return w
}

// pooledTransport keeps a connection for each caller, so that a long run does not use up the ports.
func pooledTransport(server *httptest.Server) http.RoundTripper {
	transport := server.Client().Transport.(*http.Transport)
	transport.MaxIdleConnsPerHost, transport.MaxConnsPerHost = callers, callers
	return transport
}

// sell is both sides. Only as a candidate does it have the call's fault.
func (w *warehouse) sell(ctx context.Context, o *order) (bill, error) {
	b, err := price(ctx, o)
	if err != nil {
		return b, err
	}
	db := w.db.For(ctx)
	if err := db.QueryRowContext(ctx, selectPrice, o.Lines[0].SKU).Scan(&b.Amounts[0]); err != nil {
		return bill{}, err
	}
	b.Amounts[0] *= o.Lines[0].Quantity
	err = errors.Join(recordSale(ctx, db, b.Total), w.charge(ctx, b.Total), w.book(ctx, b.Total))
	if !experiment.IsCandidate(ctx) {
		return b, err
	}
	switch callIn(ctx).fault {
	case leaksRows:
		_, _ = db.QueryContext(ctx, "SELECT sku FROM prices")
	case extraWrite:
		_, _ = db.ExecContext(ctx, addSale, 1)
	case chargesTwice:
		_ = w.charge(ctx, b.Total)
	case losesItsContext:
		_, _ = w.db.Control.Exec(addSale, 1)
		_ = w.charge(context.Background(), 1)
		_ = w.book(context.Background(), 1)
	}
	return b, err
}

func recordSale(ctx context.Context, db *sql.DB, total int) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	if _, err := tx.ExecContext(ctx, addSale, total); err != nil {
		return errors.Join(err, tx.Rollback())
	}
	return tx.Commit()
}

func (w *warehouse) charge(ctx context.Context, amount int) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, w.payments.URL, strings.NewReader(fmt.Sprint(amount)))
	if err != nil {
		return err
	}
	response, err := w.client.Do(request)
	if err != nil {
		return err
	}
	return response.Body.Close()
}

func (w *warehouse) book(ctx context.Context, amount int) error {
	_, err := ledger.Write(ctx, "book", []any{amount, ledger.Now(ctx)}, func(context.Context) (int64, error) {
		return w.booked.Add(int64(amount)), nil
	})
	return err
}

// till adds up what the callers of serve are billed.
func (w *warehouse) till(serve service) service {
	return func(ctx context.Context, o *order) (bill, error) {
		b, err := serve(ctx, o)
		w.billed.Add(int64(b.Total))
		return b, err
	}
}

func (w *warehouse) checkEffects(t *testing.T) {
	var sold int64
	must(t, w.db.Control.QueryRow("SELECT total FROM sales").Scan(&sold))
	if billed := w.billed.Load(); sold != billed || w.charged.Load() != billed || w.booked.Load() != billed {
		t.Errorf("callers were billed %d, but %d was sold, %d charged and %d booked", billed, sold, w.charged.Load(), w.booked.Load())
	}
}
