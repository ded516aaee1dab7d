package jsonvalue

import (
	"encoding/json"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestEscapesAreReadWhereverTheyFallInAWord(t *testing.T) {
	pieces := rapid.SampledFrom([]string{`\"`, `\\`, `\\\"`, `\/`, `\n`, `\u005c`, `\u0022`, `\u5728`, `\ud83d\udc27`, "a", "]", "#", "¢", "ܢ", "1234567"})
	rapid.Check(t, func(t *rapid.T) {
		var quoted []string
		for range rapid.IntRange(1, 3).Draw(t, "strings") {
			quoted = append(quoted, `"`+strings.Join(rapid.SliceOfN(pieces, 0, 40).Draw(t, "pieces"), "")+`"`)
		}
		data := []byte("[" + strings.Join(quoted, ",") + "]")
		var wants []string
		if err := json.Unmarshal(data, &wants); err != nil {
			t.Fatal(err)
		}
		Read(data, func(tokens Tokens) {
			values, room := tokens.Count()
			if tokens.Next() != '[' || tokens.Len() != len(wants) || values != 1+len(wants) || room < len(strings.Join(wants, "")) {
				t.Fatalf("%s has %d values and %d bytes of text", data, values, room)
			}
			for _, want := range wants {
				if tokens.Next() != '"' || string(tokens.Text()) != want {
					t.Fatalf("%s: got %q, want %q", data, tokens.Text(), want)
				}
			}
		})
	})
}

func TestOnlyTextAtTheVeryPathIsTaken(t *testing.T) {
	for _, c := range []struct{ data, taken, left string }{
		{`{"b": "x", "a": {"c": {"b": "y"}, "b": "\"z\""}}`, `"z"`, `{"""{"{"""n`},
		{`{"\u0061": {"\u0062": "z"}}`, "z", `{"{"n`},
		{`{"a": {"b": ""}}`, "", `{"{""`},
		{`{"a": {"b": ["z"]}}`, "", `{"{"["`},
		{`{"a": ["b", "z"]}`, "", `{"[""`},
		{`{"c": "a", "d": {"b": "z"}}`, "", `{"""{""`},
		{`"z"`, "", `"`},
	} {
		Read([]byte(c.data), func(tokens Tokens) {
			taken := tokens.Take(tokens.Take(nil, nil), []string{"a", "b"})
			var left []byte
			for range tokens.a.nodes {
				left = append(left, tokens.Next())
			}
			if string(taken) != c.taken || string(left) != c.left {
				t.Errorf("%s: took %q and left %s", c.data, taken, left)
			}
		})
	}
}
