package sqltext

import (
	"slices"
	"strings"
	"testing"
)

func same(a, b string) bool {
	x, y := Parse(a), Parse(b)
	return x.Shape == y.Shape && slices.Equal(x.Literals, y.Literals)
}

func TestOnlyLayoutIsIgnored(t *testing.T) {
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{"UPDATE t SET a=-1,b=$1 WHERE c IN(1,2)", "\n UPDATE t\r\n\tSET a = - 1 , b = $1 WHERE c IN ( 1, 2 ) ;\n", true},
		{"SELECT a>=?,b=@b,c=:c", "SELECT a >= ?, b = @b, c = :c", true},
		{"SELECT 1 /* trace /* 1 */ */", "SELECT 1 -- trace 2", true},
		{"SELECT 'a b'", "SELECT 'a  b'", false},
		{"SELECT $q$a b$q$", "SELECT $q$a  b$q$", false},
		{`SELECT E'\' a'`, `SELECT E'\'  a'`, false},
		{`SELECT "a b"`, `SELECT "a  b"`, false},
		{"SELECT a b", "SELECT ab", false},
		{"SELECT 1 -- x\n+ 1", "SELECT 1 -- x + 1", false},
		{"SELECT a=? AND b=1", "SELECT a=1 AND b=?", false},
		{"SELECT /* /* */ a", "SELECT /* /* */ b", false},
	} {
		if same(c.a, c.b) != c.same {
			t.Errorf("%q and %q: same should be %v", c.a, c.b, c.same)
		}
	}
}

func TestShapeHoldsNoLiteral(t *testing.T) {
	got := Parse(`SELECT t.a::text FROM t WHERE e='a@example.com' AND p=0312345678 AND n=$$x$$ AND m="b@example.com" AND "id"=$1`).Shape
	if want := `SELECT t.a::text FROM t WHERE e = '…' AND p = … AND n = '…' AND m = "…" AND "id" = $1`; got != want {
		t.Errorf("got %s", got)
	}
}

func TestAnythingButOneQueryWrites(t *testing.T) {
	for sql, want := range map[string]bool{
		"select 1;":                                          false,
		"(SELECT 1) UNION (SELECT 2)":                        false,
		"SELECT 'delete; into', \"update\" FROM t":           false,
		"SELECT a FROM t WHERE a IN (1) FOR UPDATE":          false,
		"SELECT replace(a, 'x', 'y'), nextval FROM t":        false,
		"WITH x AS (SELECT 1) SELECT * FROM x":               false,
		"WITH x AS (DELETE FROM t RETURNING a) TABLE x":      true,
		"WITH x AS (SELECT 1) UPDATE t SET a = 1":            true,
		"WITH x AS (SELECT 1) INSERT INTO t SELECT * FROM x": true,
		"SELECT 1; DELETE FROM t":                            true,
		"SELECT * INTO u FROM t":                             true,
		`SELECT pg_catalog."nextval" ('q')`:                  true,
		"/* SELECT */ INSERT INTO t VALUES (1) RETURNING a":  true,
		"COMMIT": true,
	} {
		if _, writes := Parse(sql).Classify(isNextval); writes != want {
			t.Errorf("%s: writes should be %v", sql, want)
		}
	}
}

func isNextval(function string) bool { return function == "nextval" }

func TestLabelIsVerbAndTable(t *testing.T) {
	for sql, want := range map[string]string{
		"SELECT qty FROM tenant7.stock WHERE sku = 'A' FOR UPDATE": "select_stock",
		`insert into "Orders" (a) values (nextval('q'))`:           "insert_orders",
		"WITH x AS (SELECT 1 FROM u) UPDATE stock SET a = 1":       "update_stock",
		"SELECT NEXTVAL('q')": "call_nextval",
		"COMMIT":              "commit",
		"'text'":              "statement",
	} {
		if got, _ := Parse(sql).Classify(isNextval); got != want {
			t.Errorf("%s is labelled %s", sql, got)
		}
	}
}

func TestLockingClausesAreRemoved(t *testing.T) {
	for sql, want := range map[string]string{
		"SELECT a FROM t FOR UPDATE":                                       "SELECT a FROM t",
		"SELECT a FROM t, u for no key update of t, u skip locked LIMIT 1": "SELECT a FROM t, u LIMIT 1",
		"SELECT (SELECT a FROM t FOR KEY SHARE NOWAIT) FOR SHARE":          "SELECT (SELECT a FROM t )",
		"SELECT 'FOR UPDATE', substring(a FOR 2)":                          "SELECT 'FOR UPDATE', substring(a FOR 2)",
	} {
		if got := strings.Join(strings.Fields(Parse(sql).WithoutLocks()), " "); got != want {
			t.Errorf("%s became %s", sql, got)
		}
	}
}

func FuzzAnyTextParsesAndMarginsDoNotCount(f *testing.F) {
	for _, seed := range []string{"SELECT $a$", `e'\`, `"`, "for update of", "$", "/*/", "a<@b"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, sql string) {
		s := Parse(sql)
		s.Names()
		s.Classify(isNextval)
		if len(s.WithoutLocks()) > len(sql) || !same(sql, " \n"+sql) {
			t.Errorf("%q", sql)
		}
	})
}
