package main

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/spf13/cobra"

	"github.com/penguin/penguin/internal/casefile"
	"github.com/penguin/penguin/internal/httpdiff"
	"github.com/penguin/penguin/internal/sensitive"
)

// recordFlags put a folder in the place of one service.
type recordFlags struct {
	record, against string
	masking         maskFlags
}

func (f *recordFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.record, "record", "", "save one service's answers, masked and encrypted, in a new `folder`")
	cmd.Flags().StringVar(&f.against, "against", "", "check one service against the answers in a `folder`")
	f.masking.addTo(cmd, "with --record, ")
	must(cmd.MarkFlagDirname("record"))
	must(cmd.MarkFlagDirname("against"))
}

// refuse reports the first of the flags that is set.
func refuse(cmd *cobra.Command, why string, flags ...string) error {
	for _, name := range flags {
		if cmd.Flags().Changed(name) {
			return usageError(cmd, fmt.Errorf("--%s %s", name, why))
		}
	}
	return nil
}

var looksLikeService = regexp.MustCompile(`://|^[\w.-]*:\d+(/|$)`)

// toRecord plans to send the requests to one service and save its answers.
func (d *diffCommand) toRecord(cmd *cobra.Command, address string, files []string) (p diffPlan, err error) {
	if err := refuse(cmd, "cannot go with --record, which saves all and compares nothing; give it when you check",
		"against", "ignore-header", "ignore-cookie", "ignore-json", "json-by-meaning", "ignore-compression"); err != nil {
		return p, err
	}
	if len(files) > 0 && looksLikeService.MatchString(files[0]) {
		return p, usageError(cmd, errors.New("--record takes one URL, that of the old service"))
	}
	control, err := d.service(address, d.single(files))
	if err != nil {
		return p, fmt.Errorf("the control's URL: %w", err)
	}
	if p.items, err = d.requests(cmd, files, control); err != nil {
		return p, err
	}
	recording, err := casefile.NewRecording(casefile.Folder(d.record), len(p.items), d.masking.rules()...)
	if err != nil {
		return p, fmt.Errorf("--record: %w", err)
	}
	// A credential for the old service must not travel to the new one unasked.
	typed, err := d.requestFlags.headers()
	recording.Withheld = slices.DeleteFunc(slices.Collect(maps.Keys(typed)), func(name string) bool { return !sensitive.Credential(name) })
	p.run = &httpdiff.Run{Control: control, Save: recording.Save}
	p.sides = sides{Control: addressOf(control), Folder: d.record}
	p.recording = recording
	return p, err
}

// toCheck plans to send a folder's requests to one service.
func (d *diffCommand) toCheck(cmd *cobra.Command, address string) (p diffPlan, err error) {
	if err := refuse(cmd, "cannot go with --against, which sends the folder's own requests",
		"request", "data", "data-binary", "data-raw", "path", "var", "from-host"); err != nil {
		return p, err
	}
	candidate, err := d.service(address, false)
	if err != nil {
		return p, fmt.Errorf("the candidate's URL: %w", err)
	}
	typed, err := d.requestFlags.headers()
	if err != nil {
		return p, err
	}
	control, items, err := httpdiff.ReadRecorded(cmd.Context(), casefile.Folder(d.against))
	if err != nil {
		return p, err
	}
	for i := range items {
		item := &items[i]
		item.Header = httpdiff.Override(item.Header, typed)
		for _, name := range slices.Sorted(maps.Keys(item.Header)) {
			if _, given := typed[name]; item.Header[name] == nil && !given && candidate.Header[name] == nil {
				item.Trouble = fmt.Sprintf("not sent: it was recorded with -H '%s: …', which is not kept; give it again", name)
			}
		}
		d.holdIfUnsafe(item)
	}
	return diffPlan{run: &httpdiff.Run{Control: control, Candidate: candidate}, items: items, sides: sides{Control: d.against, Candidate: addressOf(candidate)}}, nil
}
