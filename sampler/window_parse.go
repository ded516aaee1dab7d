package sampler

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

const maxWindowBytes = 16 << 10

// ParseWindow reads a schedule: an optional name, days and hours, an optional
// zone, and optional dates to leave out.
//
//	Mon-Fri 09:00-17:00 Asia/Tokyo
//	Sat,Sun
//	night=10pm-6am America/New_York
//	Mon-Fri 9:00-12:00,13:00-17:00; Sat 10:00-14:00 UTC+9
//	weekdays 9-17 except 2027-01-01, 2027-04-29..2027-05-05
//
// Days default to all, hours to the whole day, and the zone to [time.Local].
// The name labels the results sampled in the window. Case, spacing, the kind
// of dash and full-width forms do not matter. Text with two readings, such as
// 9-5 or CST, is an error that says why.
func ParseWindow(text string) (Window, error) {
	w, err := readWindow(text)
	if err != nil {
		return Window{}, parseError("window", text, err)
	}
	return w, nil
}

var (
	nameForm = lazyRegexp(`^[\pL\pN_.-]{1,64}$`)

	tokenForm = lazyRegexp(`(?i)` + strings.Join([]string{
		`24 ?[/x] ?7|every ?day|all day|\.\.+`,
		`\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?(?:/\d\d)?`, // dates
		`(?:(?:utc|gmt) *[-+]|\+) *\d[\d:.]*`,                                       // offsets
		`[a-z]+(?:/[a-z][\w+-]*)+`,                                                  // zones
		`\d+(?:[:.h時]\d+){0,2}[h時分]?(?: *[ap]\.?m\b)?`,                              // times
		`平日|毎日|[日月火水木金土](?:曜日?)?`,
		`[a-z]+|[^ ]`,
	}, "|"))

	// fillers are left out of the tokens.
	fillers = []string{",", ".", ":", "&", "/", "(", ")", "、", "・", "and", "from", "on", "in", "every"}
	// rangeWords become "-".
	rangeWords = []string{"..", "...", "…", "to", "through", "thru", "until", "till"}
)

func tokenize(text string) []string {
	var tokens []string
	for _, token := range tokenForm().FindAllString(text, -1) {
		lower := strings.ToLower(token)
		head, rest, slash := strings.Cut(lower, "/")
		_, isDay := weekday(head)
		switch {
		case slices.Contains(fillers, lower):
		case slices.Contains(rangeWords, lower):
			tokens = append(tokens, "-")
		case slash && isDay: // Sat/Sun is not a zone
			tokens = append(append(tokens, head), tokenize(strings.ReplaceAll(rest, "/", " "))...)
		case slash:
			tokens = append(tokens, token) // zones keep their case
		default:
			tokens = append(tokens, lower)
		}
	}
	return tokens
}

type windowParser struct {
	Window
	tokens     []string
	open       clause // being read
	hoursFirst bool   // in the open clause
}

func readWindow(text string) (Window, error) {
	if len(text) > maxWindowBytes {
		return Window{}, fmt.Errorf("longer than the limit of %d bytes", maxWindowBytes)
	}
	var p windowParser
	if name, rest, ok := strings.Cut(strings.Replace(text, "＝", "=", 1), "="); ok {
		// The name is not tidied, which would change words such as ピーク.
		if p.name, text = strings.Trim(name, " \t\r\n\u3000\uFEFF\"'"), rest; !nameForm().MatchString(p.name) {
			return Window{}, fmt.Errorf("%.70q before = is not a name; use one word of up to 64 letters, digits, dots, dashes and underscores", name)
		}
	}
	if p.tokens = tokenize(tidy(text)); slices.Equal(p.tokens, []string{"never"}) {
		return p.Window, nil
	}
	for len(p.tokens) > 0 {
		if err := p.readItem(); err != nil {
			return Window{}, err
		}
	}
	return p.finish()
}

func (p *windowParser) peek() string {
	if len(p.tokens) == 0 {
		return ""
	}
	return p.tokens[0]
}

func (p *windowParser) next() string {
	token := p.peek()
	p.tokens = p.tokens[min(1, len(p.tokens)):]
	return token
}

// rangeEnd reads a dash and what follows it, if a dash is next.
func (p *windowParser) rangeEnd() (end string, ok bool) {
	for p.peek() == "-" {
		p.next()
		ok = true
	}
	if ok {
		end = p.next()
	}
	return end, ok
}

func (p *windowParser) readItem() error {
	token := p.next()
	if _, isDay := weekday(token); isDay || dayGroups[token] != 0 {
		return p.readDays(token)
	}
	switch {
	case token == ";" || token == "\n":
		p.closeClause()
	case token == "except" || token == "excluding":
		return p.readDates()
	case token == "all day":
		return p.addHours(allDay)
	case token == "t" || token == "s":
		return fmt.Errorf("%q is ambiguous, since two days begin with it; write Tue, Thu, Sat or Sun", token)
	case token == "-":
		return errors.New("a dash joins nothing; write ranges as Mon-Fri or 09:00-17:00, and offsets as UTC-05:00")
	case isDate(token):
		return fmt.Errorf("the date %s can only be left out; write except before it", token)
	case isClock(token):
		return p.readHours(token)
	default:
		return p.readZone(token)
	}
	return nil
}

func (p *windowParser) readDays(token string) error {
	days := dayGroups[token]
	if first, ok := weekday(token); ok {
		days = 1 << first
		if end, ok := p.rangeEnd(); ok {
			last, ok := weekday(end)
			switch {
			case !ok:
				return fmt.Errorf("the range from %s ends in %.40q, which is not a day; write days as Mon-Fri", first, end)
			case last == first:
				return fmt.Errorf("%s to %[1]s is ambiguous; write %[1]s for one day or daily for all", first)
			}
			for d := first; d != last; d = (d + 1) % 7 {
				days |= 1 << d
			}
			days |= 1 << last
		}
	}
	if len(p.open.hours) > 0 && !p.hoursFirst { // as at Sat in "Mon-Fri 9-17, Sat 10-14"
		p.closeClause()
	}
	if p.open.days != 0 && (days == everyDay) != (p.open.days == everyDay) {
		return errors.New("naming every day beside certain days is ambiguous; keep one of the two")
	}
	p.open.days |= days
	return nil
}

func (p *windowParser) readHours(start string) error {
	end, ok := p.rangeEnd()
	if !ok || !isClock(end) {
		return fmt.Errorf("the hours from %.40s have no end; write them as 09:00-17:00", start)
	}
	h, err := readHours(start, end)
	if err != nil {
		return err
	}
	return p.addHours(h)
}

func (p *windowParser) addHours(h hours) error {
	if p.open.days == 0 {
		p.hoursFirst = true
	} else if p.hoursFirst {
		return errors.New("days with hours on both sides are ambiguous; write days first, as in Mon 09:00-12:00; Tue 13:00-17:00")
	}
	p.open.hours = append(p.open.hours, h)
	return nil
}

func (p *windowParser) closeClause() {
	if p.open.days != 0 || len(p.open.hours) > 0 {
		p.clauses = append(p.clauses, p.open)
	}
	p.open, p.hoursFirst = clause{}, false
}

func (p *windowParser) readZone(token string) error {
	zone, err := readZone(token)
	if err != nil {
		return err
	}
	if p.zone != nil && p.zone.String() != zone.String() {
		return fmt.Errorf("two zones, %s and %s; make a window for each and combine them with AnyOf", p.zone, zone)
	}
	p.zone = zone
	return nil
}

func (p *windowParser) readDates() error {
	for more := true; more; more = isDate(p.peek()) {
		first, err := readDate(p.next())
		last := first
		if end, ok := p.rangeEnd(); ok && err == nil {
			last, err = readDate(end)
		}
		if err != nil {
			return err
		}
		if last.Before(first) {
			return fmt.Errorf("the dates %s run backwards; write the earlier first", dateRange{first, last})
		}
		p.except = append(p.except, dateRange{first, last})
		for p.peek() == ";" || p.peek() == "\n" {
			p.next()
			p.closeClause()
		}
	}
	return nil
}

func (p *windowParser) finish() (Window, error) {
	if p.closeClause(); len(p.clauses) == 0 {
		if len(p.except) == 0 {
			return Window{}, errors.New("no days or hours; write a window such as Mon-Fri 09:00-17:00 Asia/Tokyo, or always")
		}
		p.clauses = []clause{{}}
	}
	someDays := slices.ContainsFunc(p.clauses, func(c clause) bool { return c.days != 0 })
	for i := range p.clauses {
		c := &p.clauses[i]
		if c.days == 0 && someDays {
			return Window{}, fmt.Errorf("it is ambiguous on which days %s applies; write its days, or daily, just before it", c.hours[0])
		}
		if c.days == 0 {
			c.days = everyDay
		}
		if len(c.hours) == 0 {
			c.hours = []hours{allDay}
		}
	}
	if p.zone == nil {
		p.zone = time.Local
	}
	return p.Window, nil
}
