package postgres_test

import (
	"context"
	"log"
	"os"

	"github.com/penguin/penguin/experiment/ledger/ledgersql/postgres"
)

func ExampleOpen() {
	ctx := context.Background()
	db, err := postgres.Open(ctx, os.Getenv("DATABASE_URL"), os.Getenv("DATABASE_READER_URL"))
	if err != nil {
		log.Fatal(err) // if the reader could write, err has the SQL for one that cannot
	}
	defer db.Close()
	db.Control.SetMaxOpenConns(20)
}
