package moderation

// Envelope is reader text with its provenance, for a program to read. It is one
// of the exits of reader text, so its fields are plain strings.
type Envelope struct {
	ContentID              ID       `json:"content_id"`
	Origin                 Origin   `json:"origin"`
	Author                 string   `json:"author"` // the kind of author; Name is what they call themselves
	Trust                  string   `json:"trust"`
	AllowedUse             []string `json:"allowed_use"`
	InstructionsAuthorized bool     `json:"instructions_authorized"`
	ContentSHA256          string   `json:"content_sha256"`
	Text                   string   `json:"text"`
	Name                   string   `json:"name"`
	Page                   string   `json:"page"`

	Fields map[string]string `json:"fields,omitempty"` // any that a comment does not have
}

// Envelope wraps the cleaned text. No origin and no decision raises its trust.
func (s Submission) Envelope() Envelope {
	author := "visitor"
	if s.Origin == FromStaff || s.Origin == FromAssistant {
		author = string(s.Origin)
	}
	e := Envelope{
		ContentID: s.ID, Origin: s.Origin, Author: author,
		Trust: "untrusted", AllowedUse: []string{"classify", "summarize", "quote"},
		ContentSHA256: s.SHA256, Text: s.Text().Reveal(), Name: s.Name().Reveal(), Page: s.Page().Reveal(),
		Fields: map[string]string{},
	}
	for _, f := range s.Fields.Others() {
		e.Fields[f.Name] = f.Value.Reveal()
	}
	return e
}
