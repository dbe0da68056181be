package sanitize

import (
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/idna"
	"golang.org/x/net/publicsuffix"
)

// usage is what a word next to a dot usually is.
type usage uint8

const (
	// As the last label.
	domain    usage = 1 << iota // a top-level domain, and rarely anything else
	plainWord                   // a word of a sentence that lacks a space
	opener                      // a country code, unless the sentence that it opens goes on
	codeWord                    // a file type or a member's name
	// Before the last label.
	receiver // an object or a package of a program
	netName  // a product whose name ends in .NET
	ioName   // a product or package whose name ends in .io
)

// vocabulary holds the words that decide bare hosts. Country codes that it
// lacks count as domains; other top-level domains that it lacks, as words.
var vocabulary = sync.OnceValue(func() map[string]usage {
	words := map[string]usage{}
	for use, list := range map[usage]string{
		domain: `net org edu gov mil info biz xyz top online site shop club io co ly gl tk ru cn tv gg
			dev app icu xxx pro mobi asia tech website blog vip casino porn cfd sbs buzz wiki`,
		plainWord: `am as at be by do im in is it me my no so to us ad ah al eg er et ha hm hi id ie la ma mr ms ne
			ok se si st va vi`,
		opener: `es je na ni nu su`,
		codeWord: `ac am as bz cc cf cr cs cu db el fs go gs gz hs id in jl js kt la lo md mk ml mm mo ms mv nb pl pm ps py
			rb re rs sc sh sl so st sv tf ts ui vb vm xz
			app build cab data dev info io java management map menu mov name net online page properties run
			search security services site style target top xxx zip`,
		receiver: `this self cls super logger log logging console system java javax android sun window document
			process module os sys np pd df ctx req res obj args opts options props config settings env typing operator`,
		netName: `asp ado vb dot json ml akka quartz lucene paint rx math spring`,
		ioName:  `socket engine scipy plotly skimage commons clojure kotlin tf`,
	} {
		for word := range strings.FieldsSeq(list) {
			words[word] |= use
		}
	}
	return words
})

// usageOf looks up a word in any case.
func usageOf(word string) usage {
	var lower [16]byte
	if len(word) > len(lower) {
		return 0
	}
	for i := range len(word) {
		lower[i] = word[i] | ('a' - 'A') // turns no other byte into a letter
	}
	return vocabulary()[string(lower[:len(word)])]
}

// longDomain is the length from which a top-level domain is too rare a word to be an accident.
const longDomain = 10

// isHost reports whether a dotted word names a host rather than a file, a
// member or two sentences.
func isHost(host string, text around) bool {
	name, top := cutLastLabel(host)
	topStart, _ := first(top)
	if name == "" || !topStart.has(letter) || len(top) < 2 {
		return false
	}
	use := usageOf(top)
	switch {
	case strings.EqualFold(top, "com"):
		return true
	case text.addressed:
		// ASP.NET/C# is a pair of products, asp.net/mvc a link.
		return (top == "net" || !isProduct(name, top)) && delegated(top)
	case !isASCII(top) || len(top) > 4 && strings.EqualFold(top[:4], "xn--"):
		return !titleCase(top) && !abbreviation(name) && delegated(top)
	case (len(top) == 2 || use&domain != 0) && underSuffix(host):
		return true
	case titleCase(top) || isProduct(name, top) || (use&domain == 0 || use&codeWord != 0) && isCode(name, top, text.after):
		return false
	case use&domain != 0:
		return true
	case use&codeWord != 0 || strings.ContainsFunc(top, unicode.IsUpper) && strings.ContainsFunc(name, unicode.IsLower):
		return false
	case introduces(text.before):
		return delegated(top)
	case len(top) == 2 && use&plainWord == 0 && (use&opener == 0 || !continuesSentence(text.after)) || len(top) >= longDomain:
		return strings.ContainsFunc(name, unicode.IsLetter) && delegated(top)
	}
	// Under a domain that is also a word, only a name that is none makes a host.
	_, label := cutLastLabel(name)
	return coined(label) && delegated(top)
}

// introduces reports whether before ends in words that announce an address.
func introduces(before string) bool {
	for _, words := range [...]string{"visit ", "visita ", "visite ", "visitez ", "besuche ", "check out ", "website ", "site: "} {
		if at := len(before) - len(words); at >= 0 && strings.EqualFold(before[at:], words) {
			return true
		}
	}
	return false
}

func continuesSentence(after string) bool {
	word, spaced := strings.CutPrefix(after, " ")
	r, _ := utf8.DecodeRuneInString(word)
	return spaced && unicode.IsLower(r)
}

// isProduct recognises names such as ASP.NET, CruiseControl.NET and socket.io.
func isProduct(name, top string) bool {
	_, label := cutLastLabel(name)
	p, _ := last(label)
	switch {
	case strings.EqualFold(top, "net"):
		return usageOf(label)&netName != 0 || top == "NET" && capitalised(label) || unspaced(p)
	case strings.EqualFold(top, "io"):
		return usageOf(label)&ioName != 0
	}
	return false
}

// isCode recognises a call, an assignment, an identifier, a member of a well-known object,
// a constant such as Level.INFO, a version such as 1.2.dev and a pattern such as xxx.xxx.
func isCode(name, top, after string) bool {
	root, _, nested := strings.Cut(name, ".")
	_, label := cutLastLabel(name)
	return startsWithAny(after, "(=`") ||
		strings.Contains(label, "_") ||
		usageOf(root)&receiver != 0 ||
		capitalised(label) && !strings.ContainsFunc(top, unicode.IsLower) ||
		label == top ||
		nested && strings.ContainsAny(root, "0123456789") && !strings.ContainsFunc(label, unicode.IsLetter)
}

// coined reports whether label has a hyphen between letters or a digit before
// one, as host names have more often than words and identifiers.
func coined(label string) bool {
	return strings.ContainsFunc(label, unicode.IsLetter) && (strings.Contains(label, "-") || unicode.IsDigit(rune(label[0])))
}

// abbreviation recognises the short words that Indic, Thai and Lao writers put
// before a country's name, as in "है.भारत" and in "ສປປ.ລາວ", the Lao PDR.
func abbreviation(name string) bool {
	_, label := cutLastLabel(name)
	r, _ := utf8.DecodeRuneInString(label)
	short := (indic(r) || unicode.In(r, unicode.Thai, unicode.Lao)) && utf8.RuneCountInString(label) <= 3
	return short || strings.HasSuffix(label, "ສປປ")
}

// maxDomainBytes is more than any top-level domain has, and bounds the cost of Punycode.
const maxDomainBytes = 63

// delegated reports whether top is a real top-level domain.
func delegated(top string) bool {
	if len(top) > maxDomainBytes {
		return false
	}
	ascii, err := idna.Punycode.ToASCII(strings.ToLower(top))
	// The name in front lets the list's wildcard rules, such as *.ck, match.
	suffix, icann := publicsuffix.PublicSuffix("example." + ascii)
	return err == nil && (icann || strings.Contains(suffix, "."))
}

// underSuffix reports whether host is a name under a suffix like co.uk or github.io.
func underSuffix(host string) bool {
	if strings.Count(host, ".") < 2 {
		return false
	}
	host = strings.ToLower(host)
	suffix, _ := publicsuffix.PublicSuffix(host)
	return strings.Contains(suffix, ".") && len(suffix) < len(host)
}

func titleCase(word string) bool {
	r, size := utf8.DecodeRuneInString(word)
	return unicode.IsUpper(r) && !strings.ContainsFunc(word[size:], unicode.IsUpper)
}

// capitalised reports whether word starts with a capital and is not all capitals.
func capitalised(word string) bool {
	r, _ := utf8.DecodeRuneInString(word)
	return unicode.IsUpper(r) && strings.ContainsFunc(word, unicode.IsLower)
}

func isASCII(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r >= utf8.RuneSelf })
}
