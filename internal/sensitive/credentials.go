package sensitive

import "strings"

// keyPrefixes start JWTs and the API keys of well-known services.
var keyPrefixes = strings.Fields(`eyJ sk_live_ sk_test_ rk_live_ whsec_ sk-proj- sk-ant- ghp_ gho_ ghs_ github_pat_ glpat- xoxb- xoxp- AKIA AIza`)

func findCredentials(spans []Span, text string) []Span {
	for i := 0; i < len(text); i++ {
		var start, end int
		switch text[i] {
		case 'B', 'b':
			start, end = schemeToken(text, i)
		case 'e', 's', 'r', 'w', 'g', 'x', 'A':
			start, end = prefixedKey(text, i)
		case ':':
			start, end = userinfo(text, i)
		case '@':
			if strings.HasPrefix(text[i:], "@tcp(") || strings.HasPrefix(text[i:], "@unix(") {
				start, end = skipBack(text, i, i-maxUserinfo, isBare), i
			}
		case '-':
			start, end = privateKey(text, i)
		}
		if start < end {
			spans = append(spans, Span{start, end, Secret})
			i = max(i, end-1)
		}
	}
	return spans
}

func schemeToken(text string, i int) (start, end int) {
	for _, scheme := range [...]string{"bearer ", "basic "} {
		if len(text)-i < len(scheme) || text[i+len(scheme)-1] != ' ' || !strings.EqualFold(text[i:i+len(scheme)], scheme) {
			continue
		}
		start = skip(text, i+len(scheme), isSpace)
		end = skip(text, start, isTokenByte)
		isWord := end-start < 12 && skip(text, min(start+1, end), isLower) >= end
		if !Ordinary(text[start:end]) && (scheme != "basic " || !isWord) {
			return start, end
		}
	}
	return 0, 0
}

func prefixedKey(text string, i int) (start, end int) {
	if len(text)-i < shortestKey || i > 0 && isLetter(text[i-1]) && !strings.HasPrefix(text[i:], "eyJ") {
		return 0, 0
	}
	for _, prefix := range keyPrefixes {
		if text[i] == prefix[0] && strings.HasPrefix(text[i:], prefix) {
			if end = skip(text, i, isKeyByte); end-i >= shortestKey {
				return i, end
			}
		}
	}
	return 0, 0
}

const maxUserinfo = 256

// userinfo allows for passwords with an unescaped slash or question mark.
func userinfo(text string, i int) (start, end int) {
	if !strings.HasPrefix(text[i:], "://") {
		return 0, 0
	}
	start = i + len("://")
	inPassword := false
	for j := start; j < len(text) && isBare(text[j]) && !strings.HasPrefix(text[j:], "://"); j++ {
		switch c := text[j]; {
		case c == '@':
			end, inPassword = j, false
		case c == ':' && end == 0 && text[start] != '[':
			afterPort := skip(text, j+1, isDigit)
			inPassword = afterPort < len(text) && !oneOf(text[afterPort], "/?#")
		case oneOf(c, "/?#") && !inPassword:
			return start, end
		}
	}
	return start, end
}

func privateKey(text string, i int) (start, end int) {
	if !strings.HasPrefix(text[i:], "-----BEGIN ") || !strings.Contains(text[i:min(len(text), i+48)], "PRIVATE KEY") {
		return 0, 0
	}
	if n := strings.Index(text[i:], "-----END "); n >= 0 {
		return i, i + n
	}
	return i, len(text)
}
