package moderation

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/base32"
	"encoding/binary"
	"math/rand/v2"
	"strconv"
	"sync"
	"time"

	"postern/internal/reader"
)

// ID names a submission in public: 26 lower-case letters and digits.
type ID string

// Receipt is the author's name for a submission. Neither it nor the ID tells the other.
type Receipt string

// Fingerprint stands for a sender's address. Zero means none, or erased.
type Fingerprint int64

// ThreadKey names one page of one site without quoting its address.
type ThreadKey int64

// A row's key, its seq, is the microsecond of its arrival followed by seqSpread
// random bits. Rows therefore join the table at its end, and replicas seldom
// choose the same key; when they do, one batch fails and intake retries it.
const seqSpread = 11

func seqAt(t time.Time) int64 { return t.UnixMicro() << seqSpread }

// seqClock hands out rising keys, even if the time stands still or steps back.
type seqClock struct {
	mu   sync.Mutex
	last int64
}

func (c *seqClock) next(t time.Time) int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.last = max(c.last+1, seqAt(t)) + rand.Int64N(1<<seqSpread)
	return c.last
}

// names derives public names from keys. A name is one AES block that holds a
// purpose and a seq, so it looks random, cannot be guessed and needs no index.
type names struct {
	block    cipher.Block
	salt     []byte
	alphabet *base32.Encoding
}

const (
	purposeID uint64 = iota + 1
	purposeReceipt

	nameLength = 26
)

func newNames(secret []byte) (*names, error) {
	block, err := aes.NewCipher(secret[:16])
	alphabet := base32.NewEncoding("abcdefghijklmnopqrstuvwxyz234567").WithPadding(base32.NoPadding)
	return &names{block, secret[16:], alphabet}, err
}

func (n *names) seal(purpose uint64, seq int64) string {
	var b [aes.BlockSize]byte
	binary.BigEndian.PutUint64(b[:], purpose)
	binary.BigEndian.PutUint64(b[8:], uint64(seq))
	n.block.Encrypt(b[:], b[:])
	return n.alphabet.EncodeToString(b[:])
}

// open returns the seq behind a name, or 0, which no row has.
func (n *names) open(purpose uint64, name string) int64 {
	if len(name) != nameLength {
		return 0
	}
	b, err := n.alphabet.DecodeString(name)
	if err != nil || len(b) != aes.BlockSize || n.alphabet.EncodeToString(b) != name {
		return 0
	}
	n.block.Decrypt(b, b)
	if binary.BigEndian.Uint64(b) != purpose {
		return 0
	}
	return int64(binary.BigEndian.Uint64(b[8:]))
}

func (n *names) id(seq int64) ID {
	if seq == 0 {
		return ""
	}
	return ID(n.seal(purposeID, seq))
}

func (n *names) seq(id ID) int64 { return n.open(purposeID, string(id)) }

func (n *names) seqs(ids []ID) []int64 {
	seqs := make([]int64, len(ids))
	for i, id := range ids {
		seqs[i] = n.seq(id)
	}
	return seqs
}

// hash is keyed, so that a stranger cannot make two pages or two imports collide.
func (n *names) hash(parts ...string) int64 {
	b := append(make([]byte, 0, 256), n.salt...)
	for _, part := range parts {
		b = append(strconv.AppendInt(b, int64(len(part)), 10), ':')
		b = append(b, part...)
	}
	sum := sha256.Sum256(b)
	return max(1, int64(binary.BigEndian.Uint64(sum[:])>>1))
}

// KeyOf returns the key of a page, whether or not anyone has written on it.
func (s *Store) KeyOf(site string, page reader.Text) ThreadKey {
	return ThreadKey(s.names.hash(site, page.Reveal()))
}

// IDOf returns the ID that a receipt stands for, or "" if this store did not issue it.
func (s *Store) IDOf(receipt Receipt) ID {
	return s.names.id(s.names.open(purposeReceipt, string(receipt)))
}
