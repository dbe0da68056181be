package moderation

import (
	"slices"
	"testing"

	"postern/internal/reader"
)

func sameFields(a, b Fields) bool {
	return slices.EqualFunc(a, b, func(x, y Field) bool { return x.Name == y.Name && x.Value.Reveal() == y.Value.Reveal() })
}

func FuzzFieldsHoldAnyBytes(f *testing.F) {
	f.Add("text", "5:hello,", "")
	f.Add("", "\x00\xff,", "12:")
	f.Fuzz(func(t *testing.T, name, first, second string) {
		fields := Fields{{name, reader.New(first)}, {FieldName, reader.New(second)}}
		if got := decodeFields(reader.New(string(fields.encode()))); !sameFields(got, fields) {
			t.Fatalf("%q came back as %q", fields.encode(), got.encode())
		}
	})
}

func FuzzDamagedFieldsAreShownAsSuch(f *testing.F) {
	for _, seed := range []string{"4:text,5:hel", "4:text,-1:,", "4:text,99999999999999999999:a,", "4:text", "x", "4:text,1:a,\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, stored string) {
		fields := decodeFields(reader.New(stored))
		if whole := fields.Get(fieldDamaged).Empty(); whole && len(fields.encode()) > len(stored) || len(fields) == 0 && stored != "" {
			t.Fatalf("%q was read as %q", stored, fields.encode())
		}
	})
}
