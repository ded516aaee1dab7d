package pseudonym

import (
	"crypto/sha256"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/penguin/penguin/internal/sensitive"
)

// A cipher puts all words of one shape on a ring, in an order that only the key
// gives. A word's pseudonym is the next on its ring, so it is never the word
// itself, and no two words share one.
type cipher struct {
	key   [32]byte
	rings sync.Map // the size of an alphabet to the successor of each letter
}

// stream returns keyed random numbers for one purpose and input.
func (c *cipher) stream(purpose byte, input []byte) *rand.ChaCha8 {
	return rand.NewChaCha8(c.seed(purpose, input))
}

func (c *cipher) seed(purpose byte, input []byte) [32]byte {
	message := binary.AppendUvarint(append(append(make([]byte, 0, 128), c.key[:]...), purpose), uint64(len(input)))
	return sha256.Sum256(append(message, input...))
}

// A digit is one position of a number whose positions have different bases.
type digit struct{ value, base int }

const rounds = 8

// next moves number one step along its ring: a Feistel network, plus one, and
// the network backwards. Each tweak has rings of its own.
func (c *cipher) next(number []digit, tweak []byte) {
	if len(number) == 1 {
		number[0].value = c.ring(number[0].base)[number[0].value]
		return
	}
	for round := range rounds {
		c.mix(number, tweak, round, 1)
	}
	for i := range number {
		if number[i].value = (number[i].value + 1) % number[i].base; number[i].value != 0 {
			break
		}
	}
	for round := rounds - 1; round >= 0; round-- {
		c.mix(number, tweak, round, -1)
	}
}

func (c *cipher) mix(number []digit, tweak []byte, round, sign int) {
	source, target := number[:len(number)/2], number[len(number)/2:]
	if round%2 == 1 {
		source, target = target, source
	}
	input := append(make([]byte, 0, 64), tweak...)
	for _, d := range source {
		input = binary.AppendUvarint(input, uint64(d.value))
	}
	block := c.seed(byte(round), input)
	for i := range target {
		if i > 0 && i%8 == 0 {
			block = c.seed('b', block[:])
		}
		d := &target[i]
		d.value = (d.value + d.base + sign*int(binary.LittleEndian.Uint32(block[i%8*4:])%uint32(d.base))) % d.base
	}
}

func (c *cipher) ring(size int) []int {
	if ring, ok := c.rings.Load(size); ok {
		return ring.([]int)
	}
	random, ring := c.stream('r', strconv.AppendInt(nil, int64(size), 10)), make([]int, size)
	for i := range ring {
		ring[i] = i
	}
	for i := size - 1; i > 0; i-- { // Sattolo's shuffle, which makes one cycle
		j := random.Uint64() % uint64(i)
		ring[i], ring[j] = ring[j], ring[i]
	}
	c.rings.Store(size, ring)
	return ring
}

// word returns the next folded word that has the same alphabets and traits.
func (c *cipher) word(word string) string {
	letters, want := []rune(word), traitsOf(word)
	var (
		number    []digit
		places    []int
		alphabets [][]rune
		shape     []byte
	)
	// Leading zeros are a format, and a card's first digit says which lengths are valid.
	kept := 0
	if isDigits(word) {
		kept = len(word) - len(strings.TrimLeft(word, "0"))
	}
	if want.card {
		kept = 1
	}
	for i, r := range letters {
		alphabet := alphabetOf(r)
		switch {
		case i < kept || len(alphabet) < 2:
			shape = utf8.AppendRune(append(shape, 0), r)
			continue
		case i == kept && !want.card && isDigits(word):
			alphabet = alphabet[1:]
		case want.hex && r >= 'a':
			alphabet = alphabet[:6]
		}
		value, _ := slices.BinarySearch(alphabet, r)
		number, places, alphabets = append(number, digit{value, len(alphabet)}), append(places, i), append(alphabets, alphabet)
		shape = utf8.AppendRune(shape, alphabet[len(alphabet)-1])
	}
	tweak := c.seed('s', shape)
	for len(number) > 0 {
		c.next(number, tweak[:8])
		for i, d := range number {
			letters[places[i]] = alphabets[i][d.value]
		}
		if word = string(letters); traitsOf(word) == want {
			break
		}
	}
	return word
}

// traits are what a pseudonym keeps beyond its alphabets.
type traits struct {
	hex, card bool
	fits      int // the first integer limit that it does not pass
}

var integerLimits = []uint64{math.MaxInt8, math.MaxUint8, math.MaxInt16, math.MaxUint16, math.MaxInt32, math.MaxUint32, math.MaxInt64, math.MaxUint64}

func traitsOf(word string) traits {
	t := traits{hex: strings.Trim(word, "0123456789abcdef") == "", card: sensitive.Card(word), fits: -1}
	if len(word) > 20 || !isDigits(word) {
		return t
	}
	if n, err := strconv.ParseUint(word, 10, 64); err == nil {
		t.fits, _ = slices.BinarySearch(integerLimits, n)
	}
	return t
}

// date returns another day of the same eleven years.
func (c *cipher) date(date time.Time) time.Time {
	const day = 24 * 60 * 60
	days := date.Unix() / day
	era, within := days>>12, int(days&4095)
	for {
		number := []digit{{within / 64, 64}, {within % 64, 64}}
		c.next(number, binary.AppendVarint([]byte("date"), era))
		within = number[0].value*64 + number[1].value
		if next := time.Unix((era<<12+int64(within))*day, 0).UTC(); next.Year() >= 0 && next.Year() <= 9999 {
			return next
		}
	}
}

// noise stands for bytes that cannot be read. It is never text.
func (c *cipher) noise(data string) string {
	out := make([]byte, len(data))
	_, _ = c.stream('n', []byte(data)).Read(out) // never fails
	if out[0] |= 0xf8; string(out) == data {
		out[0] ^= 1
	}
	return string(out)
}

// symbols stands for a secret that has no words.
func (c *cipher) symbols(text string) string {
	const choice = "!$*-._~"
	random := c.stream('p', []byte(text))
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '0' {
			return r
		}
		others := strings.ReplaceAll(choice, string(r), "")
		return rune(others[random.Uint64()%uint64(len(others))])
	}, text)
}

// everyday holds the letters of each script that software is sure to accept.
var everyday = sync.OnceValue(func() (alphabets [][]rune) {
	for _, ends := range []string{"az", "09", "ａｚ", "０９", "ぁん", "ァン", "ｦｯ", "ｱﾝ", "一龥", "가힣", "ая", "àö", "øþ"} {
		var alphabet []rune
		for r := []rune(ends)[0]; r <= []rune(ends)[1]; r++ {
			alphabet = append(alphabet, r)
		}
		alphabets = append(alphabets, alphabet)
	}
	return alphabets
})

func everydayAlphabetOf(r rune) []rune {
	for _, alphabet := range everyday() {
		if alphabet[0] <= r && r <= alphabet[len(alphabet)-1] {
			return alphabet
		}
	}
	return nil
}

var otherAlphabets sync.Map // rune to []rune

// alphabetOf returns the sorted letters that may stand for r. For a rare letter
// they are its neighbours of the same sort.
func alphabetOf(r rune) []rune {
	if alphabet := everydayAlphabetOf(r); alphabet != nil || unicode.In(r, unicode.Lm, unicode.M) {
		return alphabet
	}
	if alphabet, ok := otherAlphabets.Load(r); ok {
		return alphabet.([]rune)
	}
	sort := func(r rune) [6]bool {
		upper := unicode.ToUpper(r)
		return [...]bool{
			isWordRune(r) && !unicode.In(r, unicode.Lm, unicode.M) && everydayAlphabetOf(r) == nil, unicode.IsLetter(r), isUnspaced(r),
			unicode.IsUpper(r), upper != r && unicode.ToLower(upper) == r, unicode.IsDigit(r),
		}
	}
	var alphabet []rune
	for other := r &^ 127; other <= r|127; other++ {
		if sort(other) == sort(r) {
			alphabet = append(alphabet, other)
		}
	}
	otherAlphabets.Store(r, alphabet)
	return alphabet
}
