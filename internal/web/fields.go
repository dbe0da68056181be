package web

import "bytes"

// MaxFields is the most fields in a query or in a stranger's form. Each one is parsed
// into memory of its own, so a body of 30,000 empty fields would take megabytes.
const MaxFields = 200

// TooManyFields reports, without parsing it, whether a query or a URL-encoded body has more than MaxFields.
func TooManyFields(encoded []byte) bool { return bytes.Count(encoded, []byte("&")) >= MaxFields }
