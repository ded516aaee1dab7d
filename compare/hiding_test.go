package compare_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/penguin/penguin/compare"
)

func TestExcusingOneWayToASharedNodeDoesNotExcuseTheOthers(t *testing.T) {
	type account struct {
		Parent  *account
		Balance int
	}
	type transfer struct{ From, To, Fee *account }
	underFrom := func(d compare.Difference) bool { return strings.HasPrefix(d.Path.String(), "From") }
	for name, c := range map[string]struct {
		build func(*account) transfer
		want  string
	}{
		"the node":      {func(a *account) transfer { return transfer{From: a, To: a} }, "To.Balance"},
		"above it":      {func(a *account) transfer { b := &account{Parent: a}; return transfer{From: b, To: b} }, "To.Parent.Balance"},
		"another depth": {func(a *account) transfer { return transfer{From: a, Fee: &account{Parent: a}} }, "Fee.Parent.Balance"},
		"only a cycle":  {func(a *account) transfer { a.Parent = &account{Parent: a}; return transfer{From: a} }, ""},
	} {
		control, candidate := c.build(&account{Balance: 1}), c.build(&account{Balance: 2})
		first := compare.Values(control, candidate).Findings[0].Fingerprint
		classified := compare.Begin(compare.Rule{})
		classified.Classify(func(d compare.Difference) (compare.Cause, bool) {
			return compare.Cause{Name: "phantom", Reason: "known"}, underFrom(d)
		})
		compare.AddValues(&classified, nil, &control, &candidate)
		for how, d := range map[string]compare.Diff{
			"Ignore":      compare.Values(control, candidate, compare.Ignore(compare.When(underFrom))),
			"Phantom":     compare.Values(control, candidate, compare.Phantom("known", compare.When(underFrom))),
			"fingerprint": compare.Values(control, candidate, compare.PhantomFingerprint(first, "known", time.Now().Add(time.Hour))),
			"classifier":  classified.Diff(),
		} {
			var unexcused []string
			for _, difference := range d.Differences {
				if !difference.Cause.Phantom() {
					unexcused = append(unexcused, difference.Path.String())
				}
			}
			if strings.Join(unexcused, " ") != c.want || len(d.Obstacles) > 0 {
				t.Errorf("%s, %s: %v", name, how, d)
			}
		}
	}
}

func TestWaysToASharedNodeAreFollowedThroughOtherSharedNodes(t *testing.T) {
	type fork struct {
		A, B, C *fork
		N       int
	}
	build := func(n int) *fork {
		leaf := &fork{N: n}
		middle := &fork{A: leaf}
		return &fork{A: leaf, B: middle, C: middle}
	}
	notUnderC := compare.When(func(d compare.Difference) bool { return d.Path[0].Name != "C" })
	if got := summary(compare.Values(build(1), build(2), compare.Ignore(notUnderC))); got != "value C.A.N" {
		t.Error(got)
	}
}

func TestErrorsPastTheSizeLimitAreNotAMatch(t *testing.T) {
	long := strings.Repeat("x", 1000)
	c := compare.Begin(compare.Rules(compare.MaxSize(100), compare.ErrorsByIs()))
	if c.AddErrors(errors.New(long+"a"), errors.New(long+"b")); c.Diff().Equal() {
		t.Error("equal")
	}
}

type response interface{ Status() int }

type refusal struct{ status int }

func (r *refusal) Status() int   { return r.status }
func (r *refusal) Error() string { return "refused" }

func TestAValueIsNotJudgedByItsErrorMethodWhereItIsNotUsedAsAnError(t *testing.T) {
	cases{
		"as a response": {compare.Values[response](&refusal{403}, &refusal{404}), "value status"},
		"as an error":   {compare.Values[error](&refusal{403}, &refusal{404}), ""},
	}.run(t)
}

func TestTextHidesCredentialsInKeysAndUnderTags(t *testing.T) {
	type session struct {
		Token string
		P     string `json:"password"`
	}
	const jwt = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJodW50ZXIyIn0.hunter2hunter2hunter2"
	a, b := []session{{"hunter2", "hunter2"}}, []session{{"hunter2", "hunter3"}}
	for name, d := range map[string]compare.Diff{
		"tag":     compare.Values(a, b),
		"keyed":   compare.Values(a, b, compare.KeyedBy("Token")),
		"by func": compare.Values(a, b, compare.KeyedByFunc(func(s session) string { return s.Token })),
		"map key": compare.Values(map[string]int{jwt: 1}, map[string]int{jwt: 2}),
	} {
		if d.Total != 1 || strings.Contains(d.String(), "hunter") {
			t.Errorf("%s: %v", name, d)
		}
	}
}

func TestAnExcuseThatHoldsOnEveryPathOfADenseGraphStands(t *testing.T) {
	type city struct {
		Roads []*city
		Toll  int
	}
	build := func(toll int) *city {
		cities := make([]*city, 300)
		for i := range cities {
			cities[i] = new(city)
		}
		for i, c := range cities {
			c.Roads = []*city{cities[(i+1)%300], cities[i*7%300], cities[(i*13+5)%300]}
		}
		cities[150].Toll = toll
		return cities[0]
	}
	offByOne := compare.Phantom("rounding", compare.When(compare.Both(func(a, b int) bool { return b-a == 1 })))
	if d := compare.Values(build(1), build(2), offByOne); !d.Phantom() || d.Total != 1 || offByOne.Usage()[0].Hits != 1 {
		t.Errorf("%d hits: %v", offByOne.Usage()[0].Hits, d)
	}
}
