package detect

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestWordsDoNotPassForRandomStrings(t *testing.T) {
	for _, word := range strings.Fields("Bookmarked Miroslav intresteng wunderschön estupendo harika закладки Станислав 收藏 მადლობა") {
		if pieceOf(fold(nil, word)).isRandom() {
			t.Errorf("%q passes for random", word)
		}
	}
}

func TestRandomStringsSeldomPassForWords(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, alphabet := range []string{"abcdefghijklmnopqrstuvwxyz", "абвгдежзийклмнопрстуфхцчшщъыьэюя"} {
		letters, word, passed := []rune(alphabet), make([]rune, 10), 0
		for range 1000 {
			for i := range word {
				word[i] = letters[random.IntN(len(letters))]
			}
			if !pieceOf(fold(nil, string(word))).isRandom() {
				passed++
			}
		}
		if passed > 25 {
			t.Errorf("%d of 1000 strings of %s pass for words", passed, alphabet)
		}
	}
}
