package dashboard

import (
	"context"

	"github.com/penguin/penguin/publisher/store"
)

type overviewView struct {
	frame
	Cards []card
	Pager pager
}

// A card sums up the current version of one candidate.
type card struct {
	*store.Report
	Href  string
	Chart *timeline
}

func (h *handler) overview(ctx context.Context, experiments []store.Experiment, at place, c clock) (overviewView, error) {
	var all []place
	for _, e := range experiments {
		for _, candidate := range candidatesOf(e, nil) {
			all = append(all, place{experiment: &e.Name, candidate: &candidate})
		}
	}
	shown, pager := paginate(all, at, "")
	view := overviewView{frame: frame{c, "Experiments"}, Pager: pager}
	for _, at := range shown {
		q := at.query(c)
		q.Brief = true
		r, err := h.store.Report(ctx, q)
		if err != nil {
			return view, err
		}
		if r.Candidate == "" {
			at.candidate = nil
		}
		view.Cards = append(view.Cards, card{r, at.href(), newTimeline(r, periods[0], c)})
	}
	return view, nil
}
