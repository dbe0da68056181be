package importer

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// jsonReader streams a JSON export, one record at a time.
type jsonReader struct{ *json.Decoder }

// readJSON reads the first object. For Commento and Comentario that is the whole
// export; for Remark42 it is a header, and the comments follow it.
func (a *archive) readJSON(r io.Reader) error {
	var j jsonReader
	var taken int64
	j.Decoder = json.NewDecoder(readerFunc(func(p []byte) (int, error) {
		if taken-j.InputOffset() > maxRecord {
			return 0, ErrTooLarge
		}
		n, err := r.Read(p[:min(len(p), 64<<10)])
		taken += int64(n)
		return n, err
	}))
	err := a.readJSONObject(j)
	_, malformed := errors.AsType[*json.SyntaxError](err)
	_, mistyped := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case errors.Is(err, io.EOF):
		return ErrTruncated
	case malformed: // both errors quote the file
		return fmt.Errorf("%w: the JSON is malformed after byte %d", ErrDamaged, j.InputOffset())
	case mistyped:
		return fmt.Errorf("%w: the record that ends at byte %d has a value of the wrong type", ErrDamaged, j.InputOffset())
	}
	return err
}

func (a *archive) readJSONObject(j jsonReader) error {
	if _, err := j.Token(); err != nil {
		return err
	}
	version, before := -1, len(a.entries)
	members := map[string]bool{}
	for j.More() {
		token, err := j.Token()
		if err != nil {
			return err
		}
		name, _ := token.(string)
		switch name = strings.ToLower(name); name {
		case "version":
			var value json.RawMessage // a list would take many times its size
			err = j.Decode(&value)
			if number, err := strconv.ParseFloat(string(value), 64); err == nil {
				version = int(number)
			}
		case "comments":
			err = each(j, a.addCommentoComment)
		case "commenters":
			err = each(j, a.addCommentoCommenter)
		case "pages":
			err = each(j, a.addComentarioPage)
		case "users", "posts":
			err = each(j, func(*json.RawMessage) {})
		default:
			name, err = "", j.Decode(&json.RawMessage{})
		}
		if err != nil {
			return err
		}
		members[name] = true
	}
	if _, err := j.Token(); err != nil {
		return err
	}
	switch {
	case members["comments"] && version == 1:
		a.systems = append(a.systems, commento)
		return j.end()
	case members["comments"] && version == 3:
		a.systems = append(a.systems, comentario)
		return j.end()
	case !members["comments"] && (version == 0 || version == 1) && (members["users"] || members["posts"] || j.More()):
		a.systems = append(a.systems, remark42)
		return a.readRemark42(j)
	}
	a.entries = a.entries[:before]
	return ErrUnknown
}

// each decodes the elements of a list, which may be null.
func each[T any](j jsonReader, use func(*T)) error {
	switch token, err := j.Token(); {
	case err != nil || token == nil:
		return err
	case token != json.Delim('['):
		return ErrUnknown
	}
	for j.More() {
		var element T
		if err := j.Decode(&element); err != nil {
			return err
		}
		use(&element)
	}
	_, err := j.Token()
	return err
}

// end reads to the end of the input, where an archive has its checksum.
func (j jsonReader) end() error {
	switch _, err := j.Token(); {
	case errors.Is(err, io.EOF):
		return nil
	case err != nil:
		return err
	}
	return fmt.Errorf("%w: more follows the end of the export, at byte %d", ErrDamaged, j.InputOffset())
}
