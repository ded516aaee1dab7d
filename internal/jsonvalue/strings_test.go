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
