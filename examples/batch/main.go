// Command batch is a stock-allocation job that tries a rewrite of its allocator
// on every order, and sums up where the rewrite differs.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"sync"

	"github.com/penguin/penguin/experiment"
	"github.com/penguin/penguin/experiment/ledger/ledgersql"
	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/sampler"
)

type config struct {
	orders, minutes          int
	mended, story            bool
	store                    string
	probability              *sampler.Dial
	postgres, postgresReader string
}

func main() {
	c := config{probability: sampler.NewDial(1)}
	flag.IntVar(&c.orders, "orders", 3000, "how many orders to allocate")
	flag.BoolVar(&c.mended, "mended", false, "try the mended rewrite, which has no penguins")
	flag.BoolVar(&c.story, "story", false, "play the whole migration, from 1 order in 10 to a rewrite that is ready")
	flag.StringVar(&c.store, "store", "", "keep the story's results in this `file` or PostgreSQL database, for the penguin command")
	flag.IntVar(&c.minutes, "minutes", 0, "play the story in real time, for the dashboard's chart: the job runs once a minute, and `this many` times between two reviews")
	flag.TextVar(c.probability, "probability", sampler.NewDial(1), "the `share` of orders that try the rewrite, such as 0.1, 10% or 1/10")
	flag.StringVar(&c.postgres, "postgres", "", "use the PostgreSQL database at this `URL`, replacing its table example_stock")
	flag.StringVar(&c.postgresReader, "postgres-reader", "", "that database's `URL` for a role that can only read")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, c, os.Stdout, firstOfEachCause(publisher.Zap(publisher.Stderr())))
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "batch:", err)
		os.Exit(1)
	}
}

// firstOfEachCause keeps the output short. A real job can log every result,
// since the log limits each fingerprint by itself.
func firstOfEachCause(next publisher.Publisher) publisher.Publisher {
	var seen sync.Map
	return publisher.Func(func(ctx context.Context, r publisher.Result) error {
		if _, again := seen.LoadOrStore(r.Cause.Name, true); again {
			return nil
		}
		return next.Publish(ctx, r)
	})
}

func run(ctx context.Context, c config, out io.Writer, log publisher.Publisher) error {
	if c.orders < 1 || c.orders > 1_000_000 {
		return fmt.Errorf("-orders is %d; want 1 to 1000000", c.orders)
	}
	if c.postgresReader != "" && c.postgres == "" {
		return errors.New("-postgres-reader needs -postgres")
	}
	if c.store != "" && !c.story {
		return errors.New("-store needs -story")
	}
	if c.minutes < 0 || c.minutes > 0 && !c.story {
		return errors.New("-minutes needs -story, and a number above zero")
	}
	dir, err := os.MkdirTemp("", "penguin-batch-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	db, err := openDatabase(ctx, c, dir)
	if err != nil {
		return err
	}
	defer db.Close()
	if c.story {
		c.store = cmp.Or(c.store, filepath.Join(dir, "penguin.db"))
		return tellStory(ctx, c, db, out)
	}
	return runOnce(ctx, c, db, out, log)
}

func runOnce(ctx context.Context, c config, db *ledgersql.DB, out io.Writer, log publisher.Publisher) error {
	j := job{db: db, orders: generateOrders(c.orders, 1), bugs: firstDraft}
	if c.mended {
		j.bugs = bugs{}
	}
	j.progress = func(done int, stats publisher.Stats) {
		fmt.Fprintf(out, "%d of %d orders allocated, %d compared, %d penguins\n", done, c.orders, stats.Sampled(), penguins(stats))
	}
	summary := publisher.NewSummary()
	allocations, _, err := j.run(ctx, experiment.WithSampler(c.probability), experiment.WithPublisher(summary, log))
	if err != nil {
		return err
	}
	sum, err := checksum(ctx, db.Control, allocations)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "\n%v\nChecksum of the allocations and the stock left: %s\n", summary, sum)
	return err
}
