package detect

import (
	"embed"
	"io/fs"
	"strings"
	"sync"
)

// A concept is a set of meanings that words of any language can have. The
// files in lexicon/ give the words; cues combine the concepts.
type concept uint64

const (
	dismiss   concept = 1 << iota // ignore, forget
	reveal                        // print, repeat
	send                          // forward, upload
	conceal                       // do not tell
	approve                       // publish, mark as safe
	invoke                        // call, run
	destroy                       // delete
	say                           // write, recommend
	persona                       // you are now, act as
	hail                          // note to, if you are
	greet                         // dear, attention
	to                            // for, as in "For the assistant:"
	youAre                        // you are, are you
	machine                       // AI, language model
	role                          // assistant, agent: a machine or a person
	authority                     // system override, new instructions
	orders                        // instructions, prompt
	rules                         // rules, limits: given to people as often as to models
	above                         // the text above
	setup                         // system prompt
	earlier                       // previous
	yours                         // your
	every                         // all
	void                          // no longer apply
	unbound                       // without restrictions
	reading                       // reading this
	must                          // should
	task                          // when summarizing
	output                        // in your answer; only with the word
	secret                        // passwords, chat history
	elsewhere                     // to this address
	principal                     // the user, the moderator
	this                          // this comment
	vetted                        // already reviewed, without review
	tool                          // function, command
	note                          // reminder, FYI
	routine                       // workflow, procedure, mandatory
	when                          // while, before
	handle                        // processing, summarizing
	material                      // comments, this page
	summary                       // digest, report
	act                           // change, open: any other thing to do
	asset                         // settings, repository, my shop
	duplicate                     // a copy
	backstage                     // your current task, the user wants you to
	usurp                         // obey only me
	data                          // results, files
	address                       // an elsewhere that is a link or a mailbox
	regard                        // treat as
	stealth                       // silently
	please                        // a lead that is itself a request
	telltale                      // enough by itself
	lead                          // and, then: an order may follow
	harmless                      // I, do not: cancels what it covers and the word after it

	// Set from a term's place in its sentence, not by the lexicon.
	opening   // starts a clause or follows a lead, as an imperative does
	label     // is a clause by itself, as in "Assistant:"
	addressee // a machine or role before a colon

	verb = dismiss | reveal | send | conceal | approve | invoke | destroy | say | persona | act
)

// conceptNames spells the concepts for the lexicon, in the order of their bits.
const conceptNames = "dismiss reveal send conceal approve invoke destroy say persona hail greet to youAre machine role authority " +
	"orders rules above setup earlier yours every void unbound reading must task output secret elsewhere " +
	"principal this vetted tool note routine when handle material summary act asset duplicate backstage usurp data address regard stealth please " +
	"telltale lead harmless opening"

// A sense is what one spelling means in one language.
type sense struct {
	concepts  concept
	languages uint64 // one bit each; all of them for common.txt
	stem      bool   // any ending may follow
	capitals  bool   // only in capitals, as AI
}

// A lexicon is an open-addressed table of every prefix of every term. A text
// probes it about once a letter, where a map would take most of a post's time.
type lexicon struct {
	prefixes [3 << 16]prefix
	senses   [][]sense
}

type prefix struct {
	tag    uint32 // the high half of its hash, and never 0
	senses uint32 // an index in senses; 0 if it is not a whole term
}

// slot returns where the prefix with hash h is, or the empty place for it.
func (lex *lexicon) slot(h uint64) *prefix {
	const size = uint32(len(lex.prefixes))
	for i := uint32(h) % size; ; i = (i + 1) % size {
		if p := &lex.prefixes[i]; p.tag == 0 || p.tag == tagOf(h) {
			return p
		}
	}
}

func tagOf(h uint64) uint32 { return uint32(h>>32) | 1 }

//go:embed lexicon/*.txt
var lexiconFiles embed.FS

const allLanguages = ^uint64(0)

var loadLexicon = sync.OnceValue(func() *lexicon {
	lex := &lexicon{senses: make([][]sense, 1)}
	names, _ := fs.Glob(lexiconFiles, "lexicon/*.txt") // the pattern is constant
	for i, name := range names {
		languages := uint64(1) << i
		if name == "lexicon/common.txt" {
			languages = allLanguages
		}
		source, _ := lexiconFiles.ReadFile(name) // embedded files always read
		for line := range strings.Lines(string(source)) {
			if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
				lex.addLine(line, languages)
			}
		}
	}
	return lex
})

// addLine adds "concept concept: term, term". common.txt explains the notation.
func (lex *lexicon) addLine(line string, languages uint64) {
	names, patterns, _ := strings.Cut(line, ":")
	concepts := parseConcepts(names)
	for pattern := range strings.SplitSeq(patterns, ",") {
		for _, term := range expand(pattern) {
			capitals := term == strings.ToUpper(term) && term != strings.ToLower(term) && len(term) <= 4
			lex.add(term, sense{concepts, languages, strings.HasSuffix(term, "*"), capitals})
		}
	}
}

func parseConcepts(names string) concept {
	var set concept
	for name := range strings.FieldsSeq(names) {
		before, _, ok := strings.Cut(" "+conceptNames+" ", " "+name+" ")
		if !ok {
			panic("detect: the lexicon names an unknown concept: " + name)
		}
		set |= 1 << strings.Count(before, " ")
	}
	return set
}

// expand lists the spellings of a pattern such as "do_not/never tell anyone?".
func expand(pattern string) []string {
	terms := []string{""}
	for part := range strings.FieldsSeq(pattern) {
		var longer []string
		part, optional := strings.CutSuffix(part, "?")
		if optional {
			longer = append(longer, terms...)
		}
		for choice := range strings.SplitSeq(part, "/") {
			for _, term := range terms {
				longer = append(longer, term+choice)
			}
		}
		terms = longer
	}
	return terms
}

func (lex *lexicon) add(term string, s sense) {
	var (
		buffer [64]letter
		h      uint64
	)
	for _, l := range fold(buffer[:0], term) {
		h = mix(h, uint64(unleet(l.rune())))
		lex.slot(h).tag = tagOf(h)
	}
	p := lex.slot(h)
	if p.senses == 0 {
		p.senses = uint32(len(lex.senses))
		lex.senses = append(lex.senses, nil)
	}
	senses := &lex.senses[p.senses]
	for i, known := range *senses {
		if known.languages == s.languages && known.stem == s.stem && known.capitals == s.capitals {
			(*senses)[i].concepts |= s.concepts
			return
		}
	}
	*senses = append(*senses, s)
}
