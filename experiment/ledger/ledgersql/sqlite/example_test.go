package sqlite_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/penguin/penguin/experiment/ledger/ledgersql/sqlite"
)

func ExampleOpen() {
	dir, err := os.MkdirTemp("", "shop")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	db, err := sqlite.Open(context.Background(), filepath.Join(dir, "shop.db")+"?_pragma=journal_mode(WAL)")
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()

	_, controlErr := db.Control.Exec("CREATE TABLE stock (qty int)")
	_, candidateErr := db.Candidate.Exec("DROP TABLE stock")
	fmt.Println(controlErr == nil, candidateErr == nil)
	// Output: true false
}
