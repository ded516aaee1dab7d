package deep_test

import (
	"math"
	"reflect"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/penguin/penguin/internal/deep"
	_ "github.com/penguin/penguin/internal/testseed"
	"github.com/penguin/penguin/internal/testvalue"
)

func sameFloat(a, b float64) bool { return a == b || math.IsNaN(a) && math.IsNaN(b) }

// oracle is the default rules, told to go-cmp.
func oracle(a, b reflect.Value) bool {
	return cmp.Equal(a.Interface(), b.Interface(),
		cmp.Comparer(sameFloat),
		cmp.Comparer(func(a, b float32) bool { return sameFloat(float64(a), float64(b)) }),
		cmp.Comparer(func(a, b complex128) bool { return sameFloat(real(a), real(b)) && sameFloat(imag(a), imag(b)) }),
		cmp.Comparer(func(a, b time.Time) bool { return a.Format(time.RFC3339Nano) == b.Format(time.RFC3339Nano) }))
}

// forRecipes runs check on a few thousand random values.
func forRecipes(t *testing.T, check func(t *rapid.T, r testvalue.Recipe)) {
	rapid.Check(t, func(t *rapid.T) {
		first := testvalue.Draw(t)
		for i := range uint64(20) {
			check(t, testvalue.Recipe{Seed: first.Seed*20 + i})
		}
	})
}

func TestEqualAgreesWithGoCmp(t *testing.T) {
	forRecipes(t, func(t *rapid.T, r testvalue.Recipe) {
		a, b := r.Build(), r.Build()
		if !oracle(a, b) || !deep.EqualValues(a, b, nil) || !equal(a.Interface(), b.Interface()) {
			t.Fatalf("two builds of %#v are not equal", a)
		}
		if deep.Hash(a, nil) != deep.Hash(b, nil) {
			t.Fatalf("two builds of %#v hash differently", a)
		}
		for range 3 {
			m, ok := r.Mutant(rapid.Uint().Draw(t, "place"))
			if ok && (oracle(a, m) || deep.EqualValues(a, m, nil) || equal(m.Interface(), a.Interface())) {
				t.Fatalf("called equal:\n%#v\n%#v", a, m)
			}
		}
	})
}

func TestMismatchFindsEveryChangedElement(t *testing.T) {
	forRecipes(t, func(t *rapid.T, r testvalue.Recipe) {
		x, y := r.Build(), r.Build()
		mutant, ok := r.Mutant(rapid.Uint().Draw(t, "place"))
		if !ok {
			return
		}
		n := rapid.IntRange(1, 300).Draw(t, "length")
		a, b := reflect.MakeSlice(reflect.SliceOf(x.Type()), n, n), reflect.MakeSlice(reflect.SliceOf(x.Type()), n, n)
		for i := range n {
			a.Index(i).Set(x)
			b.Index(i).Set(y)
		}
		changed := rapid.IntRange(0, n-1).Draw(t, "changed")
		b.Index(changed).Set(mutant)
		if got, after := deep.Mismatch(a, b, 0, nil), deep.Mismatch(a, b, changed+1, nil); got != changed || after != n {
			t.Fatalf("Mismatch = %d, then %d; want %d, then %d", got, after, changed, n)
		}
		if deep.EqualValues(a, b, nil) {
			t.Fatal("the slices were called equal")
		}
	})
}

// addresses collects, by plain reflection, every place that can be written through v.
func addresses(v reflect.Value, found map[uintptr]bool) {
	switch v.Kind() {
	case reflect.Pointer:
		if !v.IsNil() && v.Type() != reflect.TypeFor[*time.Location]() && v.Type().Elem().Size() > 0 {
			found[v.Pointer()] = true
			addresses(v.Elem(), found)
		}
	case reflect.Interface:
		addresses(v.Elem(), found)
	case reflect.Struct:
		for i := range v.NumField() {
			addresses(v.Field(i), found)
		}
	case reflect.Map:
		if !v.IsNil() {
			found[v.Pointer()] = true
		}
		for key, elem := range v.Seq2() {
			addresses(key, found)
			addresses(elem, found)
		}
	case reflect.Slice, reflect.Array:
		if v.Kind() == reflect.Slice && v.Cap() > 0 && v.Type().Elem().Size() > 0 {
			found[v.Pointer()] = true
		}
		for i := range v.Len() {
			addresses(v.Index(i), found)
		}
	}
}

func TestCopyIsEqualAndSharesNothingMutable(t *testing.T) {
	forRecipes(t, func(t *rapid.T, r testvalue.Recipe) {
		source := r.Build().Interface()
		copied, err := deep.Copy(source, nil)
		want := reflect.ValueOf([]any{r.Build().Interface()})
		if err != nil || !oracle(reflect.ValueOf([]any{copied}), want) || !oracle(reflect.ValueOf([]any{source}), want) {
			t.Fatalf("Copy(%#v) = %#v, %v", source, copied, err)
		}
		inSource, inCopy := map[uintptr]bool{}, map[uintptr]bool{}
		addresses(reflect.ValueOf(source), inSource)
		addresses(reflect.ValueOf(copied), inCopy)
		for address := range inCopy {
			if inSource[address] {
				t.Fatalf("the copy of %#v shares %#x", source, address)
			}
		}
	})
}

func equal[T any](a, b T) bool { return deep.Equal(&a, &b, nil) }

func TestWritesThroughACopysViewsLandAsInTheSource(t *testing.T) {
	type cell struct {
		Text *string
		N    [2]int
	}
	type views struct {
		Runs  [][]cell
		Cells []*cell
		Ints  []*int
	}
	write := func(v views) {
		for i, run := range v.Runs {
			for j := range run {
				run[j].N[0] += i + 1
			}
		}
		for _, c := range v.Cells {
			c.N[1] += c.N[0]
			*c.Text += "x"
		}
		for _, n := range v.Ints {
			*n = *n*3 + 1
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		cells := make([]cell, 30)
		for i := range cells {
			cells[i].Text = new(string)
		}
		var v views
		for _, i := range rapid.SliceOfN(rapid.IntRange(0, 24), 1, 30).Draw(t, "places") {
			switch n := rapid.IntRange(0, 7).Draw(t, "view"); n {
			case 6:
				v.Cells = append(v.Cells, &cells[i])
			case 7:
				v.Ints = append(v.Ints, &cells[i].N[i%2])
			default:
				v.Runs = append(v.Runs, cells[i:i+n])
			}
		}
		copied, err := deep.Copy(v, nil)
		if err != nil {
			t.Fatal(err)
		}
		write(v)
		if write(copied); !reflect.DeepEqual(v, copied) {
			t.Fatalf("source %+v, copy %+v", v, copied)
		}
	})
}
