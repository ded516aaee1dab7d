package docs

import (
	"context"
	"database/sql"
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/penguin/penguin/experiment"
	"github.com/penguin/penguin/experiment/experimenttest"
	"github.com/penguin/penguin/experiment/ledger"
	"github.com/penguin/penguin/experiment/ledger/ledgersql"
	"github.com/penguin/penguin/experiment/ledger/ledgersql/sqlite"
	"github.com/penguin/penguin/publisher"
)

type shop struct{ db *sql.DB }

func (s shop) oldBill(ctx context.Context, o Order) (Bill, error) {
	return s.save(ctx, Bill{o.Net, o.Net / 10})
}

func (s shop) newBill(ctx context.Context, o Order) (Bill, error) {
	return s.save(ctx, Bill{o.Net, o.Net * 10 / 100})
}

func (s shop) save(ctx context.Context, b Bill) (Bill, error) {
	_, err := s.db.ExecContext(ctx, "INSERT INTO bills (tax, issued) VALUES (?, ?)", b.Tax, ledger.Now(ctx))
	return b, err
}

func openShop(t *testing.T) (*ledgersql.DB, *experiment.Experiment) {
	t.Helper()
	db, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "shop.db")+"?_pragma=journal_mode(WAL)")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	if _, err := db.Control.Exec("CREATE TABLE bills (tax int, issued datetime)"); err != nil {
		t.Fatal(err)
	}
	e, err := experiment.New("billing", experiment.WithSandbox(db, ledger.Ordered(ledger.WritesOnly())),
		experiment.WithBudget(time.Minute), experiment.WithOpenTimeout(time.Minute), experiment.WithPublisher(new(experimenttest.Recorder)))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = e.Close(context.Background()) })
	return db, e
}

func TestEachStageOfAMigrationWritesOnce(t *testing.T) {
	for name, stage := range map[string]struct {
		wrap func(*experiment.Experiment, *ledgersql.DB) function
		want publisher.Outcome
	}{
		"first wrap": {func(e *experiment.Experiment, db *ledgersql.DB) function {
			bill := experiment.Wrap(e, shop{db.Control}.oldBill, shop{db.Candidate}.newBill)
			return bill
		}, publisher.Match},
		"dropped write": {func(e *experiment.Experiment, db *ledgersql.DB) function {
			return experiment.Wrap(e, shop{db.Control}.oldBill, newBill)
		}, publisher.Mismatch},
		"against itself": {func(e *experiment.Experiment, db *ledgersql.DB) function {
			bill := experiment.Wrap(e, shop{db.Control}.oldBill, shop{db.Candidate}.oldBill)
			return bill
		}, publisher.Match},
		"switched": {func(e *experiment.Experiment, db *ledgersql.DB) function {
			bill := experiment.Wrap(e, shop{db.Control}.newBill, shop{db.Candidate}.oldBill)
			return bill
		}, publisher.Match},
	} {
		t.Run(name, func(t *testing.T) {
			db, e := openShop(t)
			if _, err := stage.wrap(e, db)(t.Context(), Order{Net: 1985}); err != nil {
				t.Fatal(err)
			}
			var rows int
			if err := errors.Join(e.Close(t.Context()), db.Control.QueryRow("SELECT count(*) FROM bills").Scan(&rows)); err != nil {
				t.Fatal(err)
			}
			if outcomes := e.Stats().Outcomes; rows != 1 || outcomes[stage.want] != 1 {
				t.Errorf("got %d rows and %v, want one row and a %v", rows, outcomes, stage.want)
			}
		})
	}
}

func TestSwappingTheHandlesTooSaysWhatIsWrong(t *testing.T) {
	db, e := openShop(t)
	_, err := experiment.Wrap(e, shop{db.Candidate}.newBill, shop{db.Control}.oldBill)(t.Context(), Order{Net: 1985})
	if !errors.Is(err, ledger.ErrWithheld) || !strings.Contains(err.Error(), "the control needs DB.Control") {
		t.Errorf("got %v", err)
	}
}
