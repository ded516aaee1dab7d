package ledgersql_test

import (
	"context"
	"database/sql"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/penguin/penguin/experiment"
	"github.com/penguin/penguin/experiment/ledger"
	"github.com/penguin/penguin/experiment/ledger/ledgersql/sqlite"
	"github.com/penguin/penguin/publisher"
)

// The old code finds the low items one by one; the rewrite asks once.
func Example() {
	ctx := context.Background()
	dir := must(os.MkdirTemp("", "shop"))
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "shop.db")
	report := publisher.Func(func(_ context.Context, r publisher.Result) error {
		fmt.Println(r.Outcome)
		return nil
	})

	db, err := sqlite.Open(ctx, path+"?_pragma=journal_mode(WAL)")
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()

	e, err := experiment.New("restock",
		experiment.WithSandbox(db, ledger.Ordered(ledger.WritesOnly())),
		experiment.WithPublisher(report),
		experiment.WithBudget(5*time.Second),
		experiment.WithOpenTimeout(5*time.Second),
	)
	if err != nil {
		log.Fatal(err)
	}
	restock := experiment.Wrap(e, shop{db.Control}.restockEach, shop{db.Candidate}.restockBatch)

	must(db.Control.Exec("CREATE TABLE stock (sku text, qty int); INSERT INTO stock VALUES ('A', 2), ('B', 30)"))
	n := must(restock(ctx, 10))
	_ = e.Close(ctx)
	fmt.Println(n, "restocked;", must(number(ctx, db.Control, "SELECT sum(qty) FROM stock")), "in stock")
	// Output:
	// match
	// 1 restocked; 132 in stock
}

type shop struct{ db *sql.DB }

func (s shop) restockEach(ctx context.Context, below int) (int, error) {
	var low []string
	for _, sku := range []string{"A", "B"} {
		if must(number(ctx, s.db, "SELECT qty FROM stock WHERE sku = ?", sku)) < below {
			low = append(low, sku)
		}
	}
	return s.order(ctx, low)
}

func (s shop) restockBatch(ctx context.Context, below int) (int, error) {
	rows := must(s.db.QueryContext(ctx, "SELECT sku FROM stock WHERE qty < ? ORDER BY sku", below))
	defer rows.Close()
	var low []string
	for rows.Next() {
		var sku string
		if err := rows.Scan(&sku); err != nil {
			return 0, err
		}
		low = append(low, sku)
	}
	return s.order(ctx, low)
}

func (s shop) order(ctx context.Context, skus []string) (int, error) {
	for _, sku := range skus {
		if _, err := s.db.ExecContext(ctx, "UPDATE stock SET qty = qty + 100 WHERE sku = ?", sku); err != nil {
			return 0, err
		}
	}
	return len(skus), nil
}
