package main

const ours = "/impl=penguin"

func targets() []target {
	return []target{
		added("Wrap, not sampled", "NotSampled/wrap", "timeNow", "one `time.Now()`", 1.0/3),
		allocations("Wrap, not sampled", "NotSampled/wrap", 0),
		ratio("Wrap, not sampled, all cores", "NotSampled/parallel"+ours, "NotSampled/wrap"+ours, "one core's", 1),
		allocations("Run, not sampled", "NotSampled/run", 0),
		faster("Sampled match, an int", "Sampled/int", "byHand", "by hand", 2),
		allocations("Sampled match, an int", "Sampled/int", 3),
		faster("Sampled match, 100 lines", "Sampled/100", "byHand", "by hand", 5),

		faster("Equal, 1,000 lines", "Equal/1000", "reflect", "`reflect.DeepEqual`", 6),
		faster("Equal, 1,000 lines", "Equal/1000", "cmp", "`cmp.Equal`", 50),
		faster("Equal, 100,000 lines", "Equal/100000", "reflect", "`reflect.DeepEqual`", 6),
		faster("Equal, 100,000 lines", "Equal/100000", "cmp", "`cmp.Equal`", 50),
		{
			work: "Equal, 100,000 lines", measure: "more allocations than for 1,000", unit: "allocs/op",
			benchmarks: []string{"Equal/100000" + ours, "Equal/1000" + ours}, value: func(n []float64) float64 { return n[0] - n[1] },
		},
		ratio("Equal, 1,000 lines, no map", "EqualWithoutMap/1000"+ours, "EqualWithoutMap/1000/impl=hand", "a handwritten loop's", 1.5),
		ratio("Equal, 100,000 lines, no map", "EqualWithoutMap/100000"+ours, "EqualWithoutMap/100000/impl=hand", "a handwritten loop's", 1.5),
		faster("One difference in 1,000 lines", "OneDifference/1000", "cmp", "`cmp.Diff`", 150),
		faster("Copy, 1,000 lines", "Copy/1000", "go-clone", "go-clone's `Slowly`", 2.5),
		faster("JSON reordered, 2 KB", "JSONReordered/2KB", "jsondiff", "jsondiff", 5),
		faster("JSON reordered, 1 MB", "JSONReordered/1MB", "jsondiff", "jsondiff", 5),
		ratio("Unordered, 100,000 lines", "Unordered/100000"+ours, "Unordered/10000"+ours, "that of 10,000", 15),
		ratio("Keyed, 100,000 lines", "Keyed/100000"+ours, "Keyed/10000"+ours, "that of 10,000", 15),

		allocations("HTTP handler, not sampled", "HandlerNotSampled", 0),
		added("HTTP handler, sampled, 2 KB", "HandlerSampled/2KB", "recorder+clone", "a recorder round and `Clone`", 0.5),
		reported("The same in bursts, which wake a core", "HandlerSampled/2KB/bursts", "added/recorder+clone", "added time over a recorder round and `Clone`", 0.5),
		faster("Proxy, not sampled, 2 KB", "ProxyNotSampled/2KB", "ReverseProxy", "`ReverseProxy`", 0.95),

		besideBareDriver("SQLite read, not sampled", "SQLNotSampled/sqlite/read-1"),
		besideBareDriver("SQLite transaction, not sampled", "SQLNotSampled/sqlite/transaction-5"),
		besideBareDriver("The same while another call is sampled", "SQLBesideSampled/sqlite/transaction-5"),
		besideBareDriver("PostgreSQL read, not sampled", "SQLNotSampled/pgx/read-1"),
		besideBareDriver("PostgreSQL transaction, not sampled", "SQLNotSampled/pgx/transaction-5"),

		ratio("Golden replay, 10,000 cases", "GoldenReplay/cases=10000", "GoldenReplay/cases=1000", "that of 1,000", 12),
		faster("Golden replay, a handler", "GoldenHandler", "go-vcr", "go-vcr", 5),
		faster("Golden replay, a client", "GoldenClient", "go-vcr", "go-vcr", 5),

		faster("Store a result, SQLite", "StoreWrite/sqlite/1in100penguins", "insert", "one INSERT each", 10),
		faster("Store a result, PostgreSQL", "StoreWrite/postgres/1in100penguins", "insert", "one INSERT each", 10),
		reported("Report on 10 million, SQLite", "StoreReport/sqlite", "x-same-span", "time over that of 100,000", 2),
		reported("Report on 10 million, PostgreSQL", "StoreReport/postgres", "x-same-span", "time over that of 100,000", 2),
	}
}

func faster(work, benchmark, impl, peer string, times float64) target {
	return target{
		work: work, measure: "times as fast as " + peer, unit: seconds, limit: times, atLeast: true,
		benchmarks: []string{benchmark + ours, benchmark + "/impl=" + impl}, value: func(t []float64) float64 { return t[1] / t[0] },
	}
}

func ratio(work, benchmark, baseline, whose string, limit float64) target {
	return target{
		work: work, measure: "time over " + whose, unit: seconds, limit: limit,
		benchmarks: []string{benchmark, baseline}, value: func(t []float64) float64 { return t[0] / t[1] },
	}
}

// added weighs what Penguin adds to the bare call against a yardstick.
func added(work, benchmark, impl, yardstick string, limit float64) target {
	return target{
		work: work, measure: "added time over " + yardstick, unit: seconds, limit: limit,
		benchmarks: []string{benchmark + ours, benchmark + "/impl=bare", benchmark + "/impl=" + impl},
		value:      func(t []float64) float64 { return (t[0] - t[1]) / t[2] },
	}
}

func allocations(work, benchmark string, limit float64) target {
	return reported(work, benchmark+ours, "allocs/op", "allocations", limit)
}

func besideBareDriver(work, benchmark string) target {
	return reported(work, benchmark+"/paired", "penguin/bare", "time over the bare driver's", 1.03)
}

// reported is for a figure that the benchmark works out by itself.
func reported(work, benchmark, unit, measure string, limit float64) target {
	return target{work: work, measure: measure, unit: unit, limit: limit, benchmarks: []string{benchmark}, value: func(v []float64) float64 { return v[0] }}
}
