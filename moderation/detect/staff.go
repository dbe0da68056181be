package detect

import (
	"bytes"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

// titles are what a name claims to be when it poses as the people who run a site.
//
//nolint:misspell // the titles are in many languages
var titles = sync.OnceValue(func() map[string]bool {
	set := map[string]bool{}
	for title := range strings.FieldsSeq(`admin admins administrator sysadmin moderator moderators moderation staff
		webmaster official support helpdesk owner siteowner siteadmin editor system operator
		správca správce redakcia redakce redakcja amministratore moderatore redazione
		administrador moderador soporte suporte administrateur modérateur redaktion beheerder yönetici
		админ администратор администрация модератор поддержка редакция адміністратор مشرف المشرف
		管理员 管理員 版主 站长 站長 官方 客服 管理者 管理人 運営 公式 관리자 운영자`) {
		set[string(outline(nil, fold(nil, title)))] = true
	}
	return set
})

// outline appends letters, spelled so that names which look alike are equal.
func outline(spelled []byte, text []letter) []byte {
	for i := 0; i < len(text); i++ {
		r := unleet(text[i].rune())
		if r == 'r' && i+1 < len(text) && text[i+1].rune() == 'n' {
			r, i = 'm', i+1
		}
		spelled = utf8.AppendRune(spelled, r)
	}
	return spelled
}

const (
	distinctive = 7   // the length from which a name is unlikely to be shared by chance
	longestName = 128 // letters past these fool nobody
)

// posesAs reports whether a visitor's name wears a badge, claims a title, or
// passes for one of the staff's names.
func posesAs(name string, staff []string) bool {
	if strings.ContainsAny(name, "✓✔☑✅🛡") {
		return true
	}
	var buffer, other [64]letter
	letters := fold(buffer[:0], name)
	letters = letters[:min(len(letters), longestName)]
	// A number at the end, as in admin24, changes nobody.
	bare := letters
	for len(bare) > 0 && bare[len(bare)-1].rune() >= '0' && bare[len(bare)-1].rune() <= '9' {
		bare = bare[:len(bare)-1]
	}
	if claimsTitle(bare) || len(bare) < len(letters) && claimsTitle(letters) {
		return true
	}
	var spellings [3][64]byte
	whole, short := outline(spellings[0][:0], letters), outline(spellings[1][:0], bare)
	return slices.ContainsFunc(staff, func(name string) bool {
		member := outline(spellings[2][:0], fold(other[:0], name))
		return len(member) > 0 && (bytes.Equal(whole, member) || bytes.Equal(short, member)) ||
			len(member) >= distinctive && (bytes.Contains(whole, member) || oneEditApart(string(whole), string(member)))
	})
}

// claimsTitle reports whether some neighbouring words of name spell a title.
func claimsTitle(name []letter) bool {
	const longestTitle = 14
	var spelled [4 * longestTitle]byte
	startsPart := func(i int) bool {
		return i == len(name) || name[i].is(startsWord) || name[i].is(capital) && !name[i-1].is(capital)
	}
	for start := range name {
		if !startsPart(start) {
			continue
		}
		for end := start + 2; end <= min(len(name), start+longestTitle); end++ {
			if startsPart(end) && titles()[string(outline(spelled[:0], name[start:end]))] {
				return true
			}
		}
	}
	return false
}

// oneEditApart reports whether one letter added, dropped, changed or swapped
// with its neighbour turns x into y.
func oneEditApart(x, y string) bool {
	if len(x) > len(y)+4 || len(y) > len(x)+4 {
		return false
	}
	a, b := []rune(x), []rune(y)
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return len(a) <= 1 && len(b) <= 1 || len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
}
