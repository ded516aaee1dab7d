package casefile

import (
	"bytes"
	"compress/flate"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"io"
	"strings"
	"sync"

	"github.com/penguin/penguin/internal/codec"
)

// Why a seal cannot be opened.
var (
	ErrOtherKey = errors.New("it was recorded with another key; set " + KeyVariable + " to that one")
	ErrEdited   = errors.New("it was changed after it was recorded; record it again")
)

const sealVersion = "1"

// A Seal encrypts what masking took out of a case. A live service knows no
// pseudonyms, so only the real request and answer can judge it exactly.
type Seal struct {
	aead     cipher.AEAD
	nonceKey []byte
	prefix   string // the version, and a mark that tells keys apart
}

// NewSeal returns the Seal of a key.
func NewSeal(key []byte) *Seal {
	block, _ := aes.NewCipher(keyed(key, "seal")) // fails only for a key of another size
	aead, _ := cipher.NewGCM(block)
	mark := base64.RawURLEncoding.EncodeToString(keyed(key, "seal mark")[:6])
	return &Seal{aead, keyed(key, "seal nonce"), sealVersion + ":" + mark + ":"}
}

func keyed(key []byte, purpose string, data ...[]byte) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(purpose + "\x00"))
	for _, d := range data {
		mac.Write(d)
	}
	return mac.Sum(nil)
}

var packers = sync.Pool{New: func() any {
	packer, _ := flate.NewWriter(nil, flate.BestSpeed) // the level is valid
	return packer
}}

// close puts original into masked. The nonce comes from the content, so equal
// cases give equal files.
func (s *Seal) close(masked, original *Case) {
	var packed bytes.Buffer
	packer := packers.Get().(*flate.Writer)
	defer packers.Put(packer)
	packer.Reset(&packed)
	_, _ = packer.Write(original.Bytes()) // a Buffer takes anything
	_ = packer.Close()
	shown := masked.shown()
	nonce := keyed(s.nonceKey, "", shown, packed.Bytes())[:s.aead.NonceSize()]
	masked.Sealed = s.prefix + base64.RawURLEncoding.EncodeToString(s.aead.Seal(bytes.Clone(nonce), nonce, packed.Bytes(), shown))
}

// Open returns a sealed case as it was before masking.
func (s *Seal) Open(c *Case) (*Case, error) {
	text, ok := strings.CutPrefix(c.Sealed, s.prefix)
	if !strings.HasPrefix(c.Sealed, sealVersion+":") {
		return nil, errors.New("its seal is damaged, or of a newer format")
	} else if !ok {
		return nil, ErrOtherKey
	}
	data, err := base64.RawURLEncoding.DecodeString(text)
	size := s.aead.NonceSize()
	if err != nil || len(data) < size {
		return nil, ErrEdited
	}
	if data, err = s.aead.Open(nil, data[:size], data[size:], c.shown()); err != nil {
		return nil, ErrEdited
	}
	if data, err = io.ReadAll(io.LimitReader(flate.NewReader(bytes.NewReader(data)), MaxFileSize)); err != nil {
		return nil, ErrEdited
	}
	return Parse(data)
}

// shown is a digest of what a reviewer sees of the exchange, however the file is
// laid out. A seal holds only while that stays, so an edit is never passed over.
func (c *Case) shown() []byte {
	digest := sha256.New()
	var add func(n *codec.Node)
	add = func(n *codec.Node) {
		head := binary.AppendUvarint(nil, uint64(len(n.Text)))
		digest.Write(binary.AppendUvarint(head, uint64(len(n.Items))))
		digest.Write([]byte(n.Text))
		for i := range n.Items {
			digest.Write(binary.AppendUvarint(nil, uint64(len(n.Items[i].Name))))
			digest.Write([]byte(n.Items[i].Name))
			add(&n.Items[i])
		}
	}
	add(c.Input)
	add(c.Output)
	return digest.Sum(nil)
}
