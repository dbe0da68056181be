package moderation

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/base32"
	"encoding/binary"
	"strconv"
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

// Key is a submission's place in the order of arrival, and the column seq. It tells
// when a post came, so it stays inside the program. Zero means none.
type Key = int64

// keyAt returns the first of the 2,048 keys that belong to a microsecond.
func keyAt(t time.Time) Key { return t.UnixMicro() << 11 }

// timeOf reverses keyAt.
func timeOf(key Key) time.Time { return time.UnixMicro(key >> 11).UTC() }

// names derives public names from keys. A name is one AES block that holds a
// purpose and a key, so it looks random, cannot be guessed and needs no index.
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

func (n *names) seal(purpose uint64, key Key) string {
	var b [aes.BlockSize]byte
	binary.BigEndian.PutUint64(b[:], purpose)
	binary.BigEndian.PutUint64(b[8:], uint64(key))
	n.block.Encrypt(b[:], b[:])
	return n.alphabet.EncodeToString(b[:])
}

// open returns the key behind a name, or 0, which no row has.
func (n *names) open(purpose uint64, name string) Key {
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

func (n *names) id(key Key) ID {
	if key == 0 {
		return ""
	}
	return ID(n.seal(purposeID, key))
}

func (n *names) keys(ids []ID) []Key {
	keys := make([]Key, len(ids))
	for i, id := range ids {
		keys[i] = n.open(purposeID, string(id))
	}
	return keys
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

// IDOfKey returns the public name of a key.
func (s *Store) IDOfKey(key Key) ID { return s.names.id(key) }

// KeyOfID returns the key behind an ID, or 0 if this store did not issue it.
func (s *Store) KeyOfID(id ID) Key { return s.names.open(purposeID, string(id)) }

// IDOf returns the ID that a receipt stands for, or "" if this store did not issue it.
func (s *Store) IDOf(receipt Receipt) ID {
	return s.names.id(s.names.open(purposeReceipt, string(receipt)))
}
