package broker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"postern/internal/db"
	"postern/internal/web"
	"postern/moderation"
)

const (
	// mostChoices is how many subjects an AmbiguousError names.
	mostChoices = 50
	// resultDigits of its hash are in the content_id of a tool's result.
	resultDigits = 16
)

// Why Find finds nothing.
var (
	ErrName = invalid("invalid_hash",
		"Give a submission's id, an envelope's content_id, or the 64 hexadecimal digits of its content_sha256.")
	ErrUntraced = web.Refuse(http.StatusNotFound, "untraced", "No submission has that id or hash, and no grant has read any.")
)

var (
	hashPattern   = regexp.MustCompile(`^[0-9a-f]{64}$`)
	resultPattern = regexp.MustCompile(fmt.Sprintf(`/([0-9a-f]{%d})$`, resultDigits))
)

// Subject is what a trace follows and a purge removes: a whole submission as it was sent,
// with every copy of it, or the result of a fronted tool.
type Subject struct {
	ID   string // a content_id by which Find finds it
	Hash string // its content_sha256, which other subjects may share
	Tool string // that gave the result; empty for a submission

	Post   *moderation.Submission // the one named or else the oldest copy; nil if none is left
	Copies []moderation.Key       // all that are left, oldest first
	// SameText are the submissions that show the same text, but were sent otherwise:
	// under another name, to another page, or with something that cleaning removed.
	SameText []moderation.Key

	sent  moderation.SentHash // zero if it is a tool's result, or unknown
	reads []touch
}

// WasRead reports whether any grant has read it.
func (s Subject) WasRead() bool { return len(s.reads) > 0 }

// ReadAs reports whether a grant read it as that submission, which may since have been erased.
func (s Subject) ReadAs(id moderation.ID) bool {
	return slices.ContainsFunc(s.reads, func(read touch) bool { return read.Submission == id })
}

// HasCopy reports whether a stored submission is among its Copies.
func (s Subject) HasCopy(key moderation.Key) bool {
	_, found := slices.BinarySearch(s.Copies, key)
	return found
}

func (s Subject) readBy(c Call) bool {
	return c.Hash == s.Hash && s.ReadAs(moderation.ID(c.Submission))
}

// AmbiguousError refuses a hash that several subjects share.
type AmbiguousError struct {
	Choices []Subject // those that a grant read come first
	More    int       // that are not among them
}

func (e *AmbiguousError) Error() string {
	return fmt.Sprintf("%d different submissions or results show the text with that hash", len(e.Choices)+e.More)
}

// Find returns the subject that a submission's id, a content_id or a content_sha256 names.
// An erased submission is found if a grant had read it. The error may be an *AmbiguousError.
//
// Of the posts that show the same text, however many, it holds a number for each.
func (b *Broker) Find(ctx context.Context, name string) (Subject, error) {
	name = strings.ToLower(strings.TrimSpace(name))
	hash, subjects, err := b.subjectsNamed(ctx, name)
	if err != nil {
		return Subject{}, err
	}
	places := map[moderation.SentHash]int{}
	for i, s := range subjects {
		places[s.sent] = i
	}
	var sameText []moderation.Key
	var unnamed []moderation.SentHash // of the subjects beyond mostChoices
	err = b.store.EachWithHash(ctx, hash, func(key moderation.Key, sent moderation.SentHash) {
		switch i, known := places[sent]; {
		case known:
			subjects[i].Copies = append(subjects[i].Copies, key)
		case name != hash:
			sameText = append(sameText, key)
		case len(subjects) < mostChoices:
			places[sent], subjects = len(subjects), append(subjects, Subject{Hash: hash, Copies: []moderation.Key{key}, sent: sent})
		default:
			unnamed = append(unnamed, sent)
		}
	})
	if err != nil {
		return Subject{}, err
	}
	if len(subjects) == 0 {
		return Subject{}, ErrUntraced
	}
	choices := subjects[:min(len(subjects), mostChoices)]
	for i := range choices {
		if err := b.addPost(ctx, &choices[i], b.store.KeyOfID(moderation.ID(name))); err != nil {
			return Subject{}, err
		}
	}
	if len(subjects) > 1 {
		slices.Sort(unnamed)
		return Subject{}, &AmbiguousError{choices, len(subjects) - len(choices) + len(slices.Compact(unnamed))}
	}
	found := choices[0]
	found.SameText = sameText
	if b.store.KeyOfID(moderation.ID(name)) != 0 { // also if it is erased, and a copy is stored or was read first
		found.ID = name
	}
	return found, nil
}

// FindAgain returns the subject with that ID, and who has read it by now. It does not look for
// stored posts, so Post, Copies and SameText stay empty.
func (b *Broker) FindAgain(ctx context.Context, id string) (Subject, error) {
	_, subjects, err := b.subjectsNamed(ctx, id)
	if err != nil {
		return Subject{}, err
	}
	if len(subjects) != 1 {
		return Subject{}, ErrUntraced
	}
	subjects[0].ID = id
	return subjects[0], nil
}

// subjectsNamed returns the hash behind a name and, without their copies, the subjects that the
// name stands for. Of those that a hash stands for, it has only the ones that were read.
func (b *Broker) subjectsNamed(ctx context.Context, name string) (string, []Subject, error) {
	hash, err := b.hashOfNamed(ctx, name)
	if err != nil {
		return "", nil, err
	}
	subjects, err := b.subjectsRead(ctx, hash)
	if err != nil {
		return "", nil, err
	}
	if name == hash {
		return hash, subjects, nil
	}
	id := moderation.ID(name)
	key := b.store.KeyOfID(id)
	if key == 0 {
		return hash, slices.DeleteFunc(subjects, func(s Subject) bool { return s.Tool == "" }), nil
	}
	sent, err := b.sentHashes(ctx, []moderation.Key{key})
	if err != nil {
		return "", nil, err
	}
	stored := sent[id] != 0
	subjects = slices.DeleteFunc(subjects, func(s Subject) bool {
		if stored {
			return s.sent != sent[id]
		}
		return !s.ReadAs(id)
	})
	if stored && len(subjects) == 0 {
		subjects = []Subject{{ID: name, Hash: hash, sent: sent[id]}}
	}
	return hash, subjects, nil
}

func (b *Broker) hashOfNamed(ctx context.Context, name string) (string, error) {
	if hashPattern.MatchString(name) {
		return name, nil
	}
	read := db.Where(`submission <> '' AND submission = ?`, name)
	if result := resultPattern.FindStringSubmatch(name); result != nil {
		read = db.Where(`submission = '' AND hash LIKE ?`, result[1]+"%")
	} else if b.store.KeyOfID(moderation.ID(name)) == 0 {
		return "", ErrName
	}
	if post, err := b.store.Get(ctx, nil, moderation.ID(name)); !errors.Is(err, moderation.ErrNotFound) {
		return post.SHA256, err
	}
	var hashes []string
	if err := b.db.Select(ctx, &hashes, `SELECT hash FROM grant_calls`+read.And(`hash <> ''`).SQL+` LIMIT 1`, read.Args...); err != nil {
		return "", err
	}
	if len(hashes) == 0 {
		return "", ErrUntraced
	}
	return hashes[0], nil
}

// addPost loads the named copy or, if that is gone, the oldest.
func (b *Broker) addPost(ctx context.Context, s *Subject, named moderation.Key) error {
	if len(s.Copies) == 0 {
		return nil
	}
	if !s.HasCopy(named) {
		named = s.Copies[0]
	}
	s.ID = string(b.store.IDOfKey(named))
	posts, err := b.store.Load(ctx, nil, []moderation.Key{named})
	if len(posts) > 0 {
		s.Post = &posts[0]
	}
	return err
}

// identity tells apart the subjects that share a hash. The zero value is a tool's result.
type identity struct {
	sent moderation.SentHash
	// alone is an erased submission that was read before reads recorded how it was sent.
	alone moderation.ID
}

const selectReads = `
	SELECT family, submission, tool, min(seq) AS seq, min(at) AS at, max(sent) AS sent FROM grant_calls
	WHERE hash <> '' AND hash = $1 GROUP BY family, submission, tool ORDER BY min(at), min(seq)`

// subjectsRead sorts the reads of all that has a hash into subjects.
func (b *Broker) subjectsRead(ctx context.Context, hash string) ([]Subject, error) {
	var reads []struct {
		touch
		Tool string
		Sent moderation.SentHash
	}
	if err := b.db.Select(ctx, &reads, selectReads, hash); err != nil {
		return nil, err
	}
	keys := make([]moderation.Key, len(reads))
	for i, read := range reads {
		keys[i] = b.store.KeyOfID(read.Submission)
	}
	sent, err := b.sentHashes(ctx, keys)
	if err != nil {
		return nil, err
	}
	for _, read := range reads {
		sent[read.Submission] = cmp.Or(sent[read.Submission], read.Sent)
	}

	var subjects []Subject
	places := map[identity]int{}
	for _, read := range reads {
		who := identity{sent: sent[read.Submission]}
		if who.sent == 0 {
			who.alone = read.Submission
		}
		if _, known := places[who]; !known {
			places[who], subjects = len(subjects), append(subjects, Subject{ID: string(read.Submission), Hash: hash, sent: who.sent})
		}
		s := &subjects[places[who]]
		if s.reads = append(s.reads, read.touch); s.ID == "" {
			s.ID, s.Tool = resultID(read.Tool, hash), read.Tool
		}
	}
	return subjects, nil
}

func (b *Broker) sentHashes(ctx context.Context, keys []moderation.Key) (map[moderation.ID]moderation.SentHash, error) {
	all := map[moderation.ID]moderation.SentHash{}
	for part := range slices.Chunk(keys, 1000) {
		posts, err := b.store.Load(ctx, nil, part)
		if err != nil {
			return nil, err
		}
		hashes, err := b.store.SentHashes(ctx, posts...)
		if err != nil {
			return nil, err
		}
		maps.Copy(all, hashes)
	}
	return all, nil
}

func resultID(tool, hash string) string { return tool + "/" + hash[:resultDigits] }
