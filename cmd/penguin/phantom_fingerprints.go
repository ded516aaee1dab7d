package main

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/internal/selection"
	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/publisher/store"
)

const fingerprintDigits = 12

var (
	fingerprintStart = regexp.MustCompile(`^[0-9a-f]{4,12}$`)
	errNoFingerprint = errors.New("give a fingerprint, as 'penguin report' shows it in brackets")
)

// A fingerprint is what a store knows of one kind of difference.
type fingerprint struct {
	id       string
	finding  *publisher.Finding // nil unless a version that was read has shown it
	cluster  *publisher.Cluster // the newest that holds it
	phantom  *store.Phantom     // nil unless it is listed
	accepted uint64             // results of the current version
}

func (f fingerprint) active() bool { return f.phantom != nil && f.phantom.Expires.After(time.Now()) }

// acceptable is false for a panic, an overrun or a run that could not be judged.
func (f fingerprint) acceptable() bool {
	if f.finding == nil {
		return true
	}
	cause := f.finding.Cause
	return f.finding.Kind != compare.Panicked && cause != compare.OverBudgetCause && cause != compare.InconclusiveCause
}

func (f fingerprint) title() phrase {
	if f.finding != nil {
		return finding(*f.finding)
	}
	title := say("an unseen difference")
	if f.phantom != nil && f.phantom.Title != "" {
		title = verbatim(f.phantom.Title)
	}
	return say(title, " ", verbatim("["+f.id+"]").in(cyan))
}

// fingerprints are one experiment's: its phantoms, then others by version and rank.
type fingerprints struct {
	experiment string
	all        []*fingerprint
	byID       map[string]*fingerprint
}

func (fs *fingerprints) entry(id string) *fingerprint {
	if fs.byID[id] == nil {
		fs.byID[id] = &fingerprint{id: id}
		fs.all = append(fs.all, fs.byID[id])
	}
	return fs.byID[id]
}

// readFingerprints reads the current version, and earlier ones only while a
// wanted fingerprint has not been seen, since each costs as much as a report.
func readFingerprints(ctx context.Context, s *store.Store, e store.Experiment, wanted []string) (*fingerprints, error) {
	phantoms, err := s.Phantoms(ctx, e.Name)
	if err != nil {
		return nil, err
	}
	fs := &fingerprints{experiment: e.Name, byID: map[string]*fingerprint{}}
	for _, p := range phantoms {
		fs.entry(p.Fingerprint).phantom = &p
	}
	for i, version := range e.Versions {
		if i > 0 && !slices.ContainsFunc(wanted, fs.unseen) {
			break
		}
		for _, candidate := range version.Candidates {
			r, err := s.Report(ctx, store.Query{Experiment: e.Name, Version: version.Name, Candidate: candidate, Since: time.Now()})
			if err != nil {
				return nil, err
			}
			fs.learn(r.Clusters, i == 0)
		}
	}
	return fs, nil
}

// unseen reports whether reading on could tell more about what was typed.
func (fs *fingerprints) unseen(typed string) bool {
	start := tidyFingerprint(typed)
	return fingerprintStart.MatchString(start) &&
		!slices.ContainsFunc(fs.all, func(f *fingerprint) bool { return strings.HasPrefix(f.id, start) })
}

func (fs *fingerprints) learn(clusters []publisher.Cluster, current bool) {
	for _, c := range clusters {
		for _, finding := range c.Findings {
			if finding.Fingerprint == "" {
				continue
			}
			f := fs.entry(finding.Fingerprint)
			if f.finding == nil {
				f.finding, f.cluster = &finding, &c
			}
			if current && finding.Cause.Phantom() {
				f.accepted += c.Count
			}
		}
	}
}

// fingerprintsFor reads the arguments [EXPERIMENT] FINGERPRINT..., and returns the typed fingerprints.
func fingerprintsFor(ctx context.Context, s *store.Store, args []string) (*fingerprints, []string, error) {
	var names []string
	if len(args) > 0 {
		// An experiment's name wins over a fingerprint that looks the same.
		if _, err := selection.Experiments(ctx, s, args[:1]); err == nil || len(args) > 1 && !fingerprintStart.MatchString(tidyFingerprint(args[0])) {
			names, args = args[:1], args[1:]
		}
	}
	e, err := oneExperiment(ctx, s, names)
	if err != nil {
		return nil, nil, err
	} else if e.Ramp == nil {
		return nil, nil, errNoRamp(e.Name)
	}
	known, err := readFingerprints(ctx, s, e, args)
	return known, args, err
}

func tidyFingerprint(typed string) string { return strings.ToLower(strings.Trim(typed, "[]`, \t\r\n")) }

// choose resolves all that was typed, so that one bad argument changes nothing.
func (fs *fingerprints) choose(typed []string, unseen bool) (chosen []fingerprint, err error) {
	if len(typed) == 0 {
		return nil, errNoFingerprint
	}
	for _, text := range typed {
		f, err := fs.find(text, unseen)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(chosen, f) {
			chosen = append(chosen, f)
		}
	}
	return chosen, nil
}

func (fs *fingerprints) find(typed string, unseen bool) (fingerprint, error) {
	start := tidyFingerprint(typed)
	if !fingerprintStart.MatchString(start) {
		return fingerprint{}, fmt.Errorf("%q is not a fingerprint: want its 12 hex digits, or the first four or more", typed)
	}
	var ids []string
	for _, f := range fs.all {
		if strings.HasPrefix(f.id, start) {
			ids = append(ids, f.id)
		}
	}
	switch {
	case len(ids) == 1:
		return *fs.byID[ids[0]], nil
	case len(ids) > 1:
		return fingerprint{}, fmt.Errorf("%s could be any of %s; give more digits", start, strings.Join(ids, ", "))
	case len(start) < fingerprintDigits:
		return fingerprint{}, fmt.Errorf("no fingerprint of %q starts with %s", fs.experiment, start)
	case !unseen:
		return fingerprint{}, fmt.Errorf("%q has shown no difference with the fingerprint %s; check it, or add --unseen", fs.experiment, start)
	}
	return fingerprint{id: start}, nil
}

// companions are the differences that have always come with a chosen one, and are not accepted.
func (fs *fingerprints) companions(chosen []fingerprint) (others []fingerprint) {
	for _, f := range chosen {
		if f.cluster == nil {
			continue
		}
		for _, finding := range f.cluster.Findings {
			if other := fs.byID[finding.Fingerprint]; other != nil && !other.active() && !finding.Cause.Phantom() &&
				!slices.Contains(chosen, *other) && !slices.Contains(others, *other) {
				others = append(others, *other)
			}
		}
	}
	return others
}

func (p *phantomCommand) completeFingerprints(offer func(fingerprint) bool) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		return p.complete(cmd, typed, func(ctx context.Context, s *store.Store) (offers []string) {
			if len(args) == 0 {
				offers = experimentNames(ctx, s)
			}
			known, given, err := fingerprintsFor(ctx, s, args)
			if err != nil {
				return offers
			}
			for _, f := range known.all {
				if !offer(*f) || !fingerprintStart.MatchString(f.id) || slices.Contains(given, f.id) {
					continue
				}
				if f.finding == nil {
					offers = append(offers, f.id)
				} else {
					offers = append(offers, cobra.CompletionWithDesc(f.id, escape(f.finding.String())))
				}
			}
			return offers
		})
	}
}
