package mask

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"os"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/penguin/penguin/internal/sensitive"
)

// digester makes keyed digests: a plain hash of a phone number can be reversed
// by trying them all.
type digester struct {
	setting string
	macs    sync.Pool
}

type mac struct {
	hash.Hash
	buffer [512]byte
}

var (
	processKey   = sync.OnceValue(rand.Text)
	lastDigester atomic.Pointer[digester]
)

func currentDigester() *digester {
	setting := os.Getenv("PENGUIN_KEY")
	if d := lastDigester.Load(); d != nil && d.setting == setting {
		return d
	}
	key := setting
	if key == "" {
		key = processKey()
	}
	d := &digester{setting: setting}
	d.macs.New = func() any { return &mac{Hash: hmac.New(sha256.New, []byte(key))} }
	lastDigester.Store(d)
	return d
}

// start returns a MAC for one purpose. Keeping purposes apart means that a
// password that equals a name does not show as that name does.
func (d *digester) start(purpose byte) *mac {
	m := d.macs.Get().(*mac)
	m.Reset()
	m.Write(append(m.buffer[:0], purpose))
	return m
}

func (m *mac) writeString(text string) {
	for text != "" {
		n := copy(m.buffer[:], text)
		m.Write(m.buffer[:n])
		text = text[n:]
	}
}

// digestedEnd is how much of each end of a huge text enters its placeholder.
const digestedEnd = 128 << 10

// placeholder is what is shown instead of text.
func (d *digester) placeholder(text string, class sensitive.Class) string {
	prefix := "<masked "
	if class == sensitive.Secret {
		prefix = "<secret "
	}
	m := d.start(prefix[1])
	defer d.macs.Put(m)
	if len(text) > 2*digestedEnd {
		m.writeString(strconv.Itoa(len(text)))
		m.writeString(text[:digestedEnd])
		text = text[len(text)-digestedEnd:]
	}
	m.writeString(text)
	out := append(make([]byte, 0, 32), prefix...)
	return string(append(hex.AppendEncode(out, m.Sum(m.buffer[:0])[:4]), '>'))
}
