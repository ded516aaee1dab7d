package bench

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/wI2L/jsondiff"

	"github.com/penguin/penguin/compare"
)

// ordersJSON writes n order lines twice: with members in the struct's order, and sorted.
func ordersJSON(b *testing.B, n int) (control, candidate []byte) {
	control, err := json.Marshal(OrderLines(n))
	if err != nil {
		b.Fatal(err)
	}
	var tree any
	if err = json.Unmarshal(control, &tree); err != nil {
		b.Fatal(err)
	}
	if candidate, err = json.Marshal(tree); err != nil {
		b.Fatal(err)
	}
	return control, candidate
}

// listJSON joins n items, each made by format from its number.
func listJSON(brackets, format string, n int, reversed bool) []byte {
	items := make([]string, n)
	for i := range items {
		if items[i] = fmt.Sprintf(format, i); reversed {
			items[i] = fmt.Sprintf(format, n-1-i)
		}
	}
	return []byte(brackets[:1] + strings.Join(items, ",") + brackets[1:])
}

func raceJSON(b *testing.B, size string, control, candidate []byte, equal bool) {
	b.Run(size+"/impl=penguin", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			if d, err := compare.JSON(control, candidate); err != nil || d.Equal() != equal {
				b.Fatal(d, err)
			}
		}
	})
	b.Run(size+"/impl=jsondiff", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			if patch, err := jsondiff.CompareJSON(control, candidate); err != nil || (len(patch) == 0) != equal {
				b.Fatal(len(patch), err)
			}
		}
	})
}

var jsonSizes = []struct {
	name  string
	lines int
}{{"2KB", 15}, {"1MB", 7200}}

func BenchmarkJSONReordered(b *testing.B) {
	for _, size := range jsonSizes {
		control, candidate := ordersJSON(b, size.lines)
		raceJSON(b, size.name, control, candidate, true)
	}
}

func BenchmarkJSONOneDifference(b *testing.B) {
	for _, size := range jsonSizes {
		control, candidate := ordersJSON(b, size.lines)
		sku := fmt.Appendf(nil, `"SKU-%d"`, size.lines/2)
		raceJSON(b, size.name, control, bytes.Replace(candidate, sku, []byte(`"SKU-X"`), 1), false)
	}
}

func BenchmarkJSONEdits(b *testing.B) {
	control, candidate := ordersJSON(b, 7200)
	wrap := func(lines []byte) []byte {
		return fmt.Appendf(nil, `{"data":{"total":7200,"lines":%s},"meta":{}}`, lines)
	}
	edit := func(old, with string, n int) []byte { return bytes.Replace(candidate, []byte(old), []byte(with), n) }
	raceJSON(b, "wrapped", wrap(control), wrap(edit(`"SKU-3600"`, `"SKU-X"`, 1)), false)
	raceJSON(b, "insertion", control, edit(`"SKU-3600"`, `"SKU-3600"},{"SKU":"X"`, 1), false)
	raceJSON(b, "scattered", control, edit(`00","Warehouse"`, `0X","Warehouse"`, -1), false)
	raceJSON(b, "every-line", control, edit(`"WH-`, `"W-`, -1), false)
}

func BenchmarkJSONShapes(b *testing.B) {
	const depth, n = 2000, 50_000
	deep := []byte(strings.Repeat(`{"a":1,"b":`, depth) + "1" + strings.Repeat("}", depth))
	deepReordered := []byte(strings.Repeat(`{"b":`, depth) + "1" + strings.Repeat(`,"a":1}`, depth))
	raceJSON(b, "deep", deep, deepReordered, true)
	raceJSON(b, "deep-different", deep, bytes.Replace(deepReordered, []byte("1"), []byte("2"), 1), false)
	object := listJSON("{}", `"key-%d":%[1]d`, n, false)
	raceJSON(b, "one-object", object, listJSON("{}", `"key-%d":%[1]d`, n, true), true)
	raceJSON(b, "all-different", object, listJSON("{}", `"key-%d":%[1]d.5`, n, true), false)
	raceJSON(b, "numbers-respelled", listJSON("[]", "%d.5", n, false), listJSON("[]", "%d.50e0", n, false), true)
	prose := strings.Repeat(`東京 and a long line of prose\n`, 30)
	raceJSON(b, "escaped-text", listJSON("[]", `"%d`+prose+`"`, 1000, false), listJSON("[]", ` "%d`+prose+`"`, 1000, false), true)
}
