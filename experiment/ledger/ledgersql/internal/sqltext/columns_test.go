package sqltext

import (
	"strings"
	"testing"
)

func TestValuesGoWithTheirSensitiveColumns(t *testing.T) {
	for query, want := range map[string]string{ // four parameters, then the literals
		"UPDATE users SET password = $2, qty = qty - $1 WHERE id = $3 AND u.email = $4": ",password,,email",
		"UPDATE t SET password = crypt(?, gen_salt('bf')), n = 1 WHERE ? = t.phone":     "password,phone,,,password,",
		"UPDATE t SET name = CASE WHEN id = $1 THEN $2 END, n = $3":                     "name,name,,",
		"SELECT name, qty FROM users WHERE sku IN ($1, $2) OR lower(email) IN ($3, $4)": ",,email,email",
		"SELECT n FROM t WHERE birthday BETWEEN $1 AND $2 AND n > $3 LIMIT $4":          "birthday,birthday,,",
		`INSERT INTO s.users (n, "name") VALUES ($1, trim($2)), ($3, 'Taro')`:           ",name,,,name",
		"INSERT INTO t (token, n) VALUES (?, ?) ON CONFLICT (n) DO UPDATE SET n = (?)":  "token,,,",
		"INSERT INTO t (n, token) SELECT * FROM unnest($1::int[], $2::text[])":          "token,token,,",
		"INSERT INTO users VALUES (?, ?)":                                               "no_name,no_name,,",
		"INSERT INTO tokens SELECT $1":                                                  "tokens,,,",
		"SELECT set_password(:a, :b), :c, :a":                                           "set_password,set_password,,",
		"ALTER ROLE r PASSWORD 'x'":                                                     ",,,,password",
		")) ? ((":                                                                       ",,,",
	} {
		c := Parse(query).Columns()
		got := append([]string{c.Of("", 1), c.Of("", 2), c.Of("", 3), c.Of("", 4)}, c.Literals...)
		if got := strings.Join(got, ","); got != want {
			t.Errorf("%s\n got %s\nwant %s", query, got, want)
		}
	}
	if got := Parse("UPDATE t SET password = :p").Columns().Of("p", 0); got != "password" {
		t.Errorf("a named argument goes with %q", got)
	}
}

func TestOnlySelectingTheTimeOrChanceVaries(t *testing.T) {
	for query, want := range map[string]bool{
		"SELECT qty, now() FROM t": true, "SELECT CURRENT_TIMESTAMP": true, "SELECT datetime('now') FROM t": true,
		"SELECT qty FROM t ORDER BY random()": true, "SELECT qty FROM t WHERE due < now()": false, "SELECT now FROM t": false,
	} {
		if Parse(query).Varies() != want {
			t.Errorf("%s: want %v", query, want)
		}
	}
}
