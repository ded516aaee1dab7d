package codec

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"
)

// formatTime writes RFC 3339, and then the location in brackets.
func formatTime(t *time.Time) string {
	_, offset := t.Zone()
	text := t.Format(time.RFC3339Nano)
	if year := t.Year(); year < 0 || year > 9999 || offset%60 != 0 || max(offset, -offset) >= 24*3600 {
		text = fmt.Sprintf("@%d.%09d%+d", t.Unix(), t.Nanosecond(), offset)
	}
	switch zone := zoneOf(*t); {
	case t.Location() == time.UTC, zone == "=" && offset != 0:
		return text
	default:
		return text + "[" + zone + "]"
	}
}

// zoneOf names t's location, after = if it is a fixed zone.
func zoneOf(t time.Time) string {
	abbreviation, _ := t.Zone()
	name := t.Location().String()
	if start, end := t.ZoneBounds(); abbreviation == name && start.IsZero() && end.IsZero() {
		return "=" + name
	}
	return name
}

func parseTime(text string, t *time.Time) (err error) {
	text, zone, hasZone := strings.Cut(text, "[")
	var offset int
	if strings.HasPrefix(text, "@") {
		var seconds, nanoseconds int64
		_, err = fmt.Sscanf(text, "@%d.%d%d", &seconds, &nanoseconds, &offset)
		*t = time.Unix(seconds, nanoseconds)
	} else {
		*t, err = time.ParseInLocation(time.RFC3339Nano, text, time.UTC)
		_, offset = t.Zone()
	}
	if err != nil {
		return errors.New("want a time such as 2026-04-01T09:00:00+09:00")
	}
	if !hasZone && offset == 0 {
		*t = t.UTC()
		return nil
	}
	// The offset has the last word: this machine may have other rules, or none.
	zone = strings.TrimSuffix(zone, "]")
	if location := loadLocation(zone); location != nil {
		*t = t.In(location)
		if _, here := t.Zone(); here == offset {
			return nil
		}
	}
	*t = t.In(time.FixedZone(strings.TrimPrefix(zone, "="), offset))
	return nil
}

var locations sync.Map // name to *time.Location, nil if there is none

func loadLocation(name string) *time.Location {
	if name == "" || name[0] == '=' || len(name) > 64 {
		return nil
	}
	location, ok := locations.Load(name)
	if !ok {
		name = strings.Clone(name)
		loaded, _ := time.LoadLocation(name)
		location, _ = locations.LoadOrStore(name, loaded)
	}
	return location.(*time.Location)
}

func formatLocation(l **time.Location) string {
	t := time.Unix(0, 0).In(*l)
	zone := zoneOf(t)
	if _, offset := t.Zone(); strings.HasPrefix(zone, "=") && *l != time.UTC {
		return strconv.Itoa(offset) + zone
	}
	return (*l).String()
}

func parseLocation(text string, l **time.Location) error {
	if seconds, name, isFixed := strings.Cut(text, "="); isFixed {
		offset, err := strconv.Atoi(seconds)
		*l = time.FixedZone(name, offset)
		return err
	}
	if *l = loadLocation(text); *l == nil {
		return errors.New("this machine has no such time zone: import time/tzdata")
	}
	return nil
}
