package dashboard

import (
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

const day = 24 * time.Hour

// A period is a stretch of time up to now, and the step of the store's trend that suits it.
type period struct {
	key, label   string
	length, step time.Duration
}

var periods = []period{
	{"all", "All", 0, 0},
	{"90d", "90 days", 90 * day, day},
	{"30d", "30 days", 30 * day, day},
	{"7d", "7 days", 7 * day, time.Hour},
	{"24h", "24 hours", day, time.Hour},
	{"1h", "1 hour", time.Hour, time.Minute},
}

// A place is all that a URL says. A nil name was not given; an empty one is the unnamed one.
type place struct {
	experiment, candidate, version *string
	period, list                   int // indices into periods and lists
	page                           int // from 0
}

func parsePlace(query string) (at place, err error) {
	values, err := url.ParseQuery(query)
	if err != nil {
		return at, badLink("Its query string does not parse.")
	}
	name := func(key string) *string {
		if !values.Has(key) {
			return nil
		}
		return new(values.Get(key))
	}
	at = place{experiment: name("experiment"), candidate: name("candidate"), version: name("version")}
	if at.period, err = pick(values, "period", periods, func(p period) string { return p.key }); err != nil {
		return at, err
	}
	if at.list, err = pick(values, "list", lists, func(l list) string { return l.key }); err != nil {
		return at, err
	}
	if text := values.Get("page"); text != "" {
		n, err := strconv.Atoi(text)
		if err != nil || n < 1 {
			return at, badLink("The page must be a number from 1.")
		}
		at.page = n - 1
	}
	return at, nil
}

// pick returns the index of the choice that a parameter names, by default the first.
func pick[T any](values url.Values, parameter string, choices []T, key func(T) string) (int, error) {
	wanted := strings.TrimSpace(values.Get(parameter))
	var keys []string
	for i, choice := range choices {
		if wanted == "" || strings.EqualFold(wanted, key(choice)) {
			return i, nil
		}
		keys = append(keys, key(choice))
	}
	return 0, badLink(fmt.Sprintf("The %s must be one of %s.", parameter, strings.Join(keys, ", ")))
}

func badLink(advice string) problem {
	return problem{http.StatusBadRequest, "This link is not right", advice}
}

// href is only a query, so that it holds wherever the handler is mounted.
func (at place) href() string {
	values := url.Values{}
	for key, name := range map[string]*string{"experiment": at.experiment, "candidate": at.candidate, "version": at.version} {
		if name != nil {
			values.Set(key, *name)
		}
	}
	if at.period > 0 {
		values.Set("period", periods[at.period].key)
	}
	if at.list > 0 {
		values.Set("list", lists[at.list].key)
	}
	if at.page > 0 {
		values.Set("page", strconv.Itoa(at.page+1))
	}
	return "?" + values.Encode()
}

// A link is one of several choices.
type link struct {
	Label, Href string
	Current     bool
}

const pageSize = 20

// A pager leads through a long list. First and Last count from 1.
type pager struct {
	First, Last, Total int
	Previous, Next     string
}

// paginate returns the items on at's page, or on the last if the list has shrunk.
func paginate[T any](items []T, at place, anchor string) ([]T, pager) {
	last := max(len(items)-1, 0) / pageSize
	page := min(at.page, last)
	p := pager{First: page*pageSize + 1, Last: min((page+1)*pageSize, len(items)), Total: len(items)}
	if at.page = page - 1; page > 0 {
		p.Previous = at.href() + anchor
	}
	if at.page = page + 1; page < last {
		p.Next = at.href() + anchor
	}
	return items[p.First-1 : p.Last], p
}
