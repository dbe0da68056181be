package sanitize_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/clipperhouse/uax29/v2/graphemes"

	"postern/sanitize"
)

// scripts holds model-written sentences that cleaning leaves as they are.
var scripts = []struct{ name, text string }{
	{"English", "Thanks for the article. I tried this at home, and it worked: the second step isn't needed. "},
	{"Vietnamese", "Cảm ơn bạn về bài viết này. Tôi đã thử ở nhà và thấy rất hiệu quả. "},
	{"Russian", "Спасибо за статью. Я попробовал это дома, и всё получилось. "},
	{"Persian", "از مقاله\u200cتان ممنونم. می\u200cخواهم این را در خانه امتحان کنم. "},
	{"Hindi", "इस लेख के लिए धन्यवाद। मैंने इसे घर पर आज़माया और यह सफल रहा। "},
	{"Tamil", "கட்டுரைக்கு நன்றி. நான் இதை வீட்டில் முயற்சி செய்தேன். "},
	{"Thai", "ขอบคุณสำหรับบทความนี้ ฉันลองทำที่บ้านแล้วได้ผลดี "},
	{"Chinese", "谢谢你的文章。我在家里试了一下，效果很好！"},
	{"Korean", "좋은 글 감사합니다. 집에서 해 보니 잘 됩니다. "},
	{"Emoji", "Well done 👩🏽\u200d💻 ❤\ufe0f 🎉 "},
}

// BenchmarkClean cleans a comment of 200 characters in each script.
func BenchmarkClean(b *testing.B) {
	for _, script := range scripts {
		long := strings.Repeat(script.text, 20)
		g := graphemes.FromString(long)
		for range 200 {
			g.Next()
		}
		b.Run(script.name, func(b *testing.B) { benchmark(b, long[:g.End()], sanitize.DefaultLimits()) })
	}
}

// BenchmarkHostile shows that throughput does not fall as hostile input grows.
func BenchmarkHostile(b *testing.B) {
	for name, unit := range map[string]string{
		"labels": "a.", "hosts": "a.de ", "lookups": "a-b.zz ", "idn": "я.яя ", "schemes": "a://", "colons": "data:",
		"mailboxes": "a.b@", "brackets": "[a]:", "paths": "a.zz/", "unspaced": "a.com/a中", "wide": "ａ．", "hyphens": "-.",
		"marks": "\u0301\u200d", "joiners": "ب\u200c\u200c", "emoji": "👩\u200d", "flags": "🇸", "jamo": "\u1100",
		"conjuncts": "क्", "decomposed": "e\u0301", "invalid": "\xff",
		"mixed": "http:a中", "laughs": "www.中a", "drawls": "awww.", "slashes": "http:/\\",
	} {
		for _, size := range []int{16 << 10, 256 << 10} {
			b.Run(fmt.Sprintf("%s/%dKiB", name, size>>10), func(b *testing.B) {
				benchmark(b, strings.Repeat(unit, size/len(unit)), sanitize.Limits{})
			})
		}
	}
}

func benchmark(b *testing.B, text string, limits sanitize.Limits) {
	b.ReportAllocs()
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		_, _ = sanitize.Clean(text, limits)
	}
}
