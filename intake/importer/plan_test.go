package importer

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestATooLargeCommentIsNamedAndNothingElseIsLost(t *testing.T) {
	huge := strings.Repeat("word ", maxComment/5+1)
	export := `{"version": 1, "users": []}`
	for i, c := range [][2]string{{"Ana", "first"}, {"Bo", huge}, {huge, "short"}, {"Cy", "last"}} {
		export += fmt.Sprintf(`{"id": "%d", "pid": "%d", "user": {"name": %q}, "text": %q, "time": "2020-01-0%[1]dT00:00:00Z", "locator": {"url": "https://example.com/a"}}`,
			i+1, i, c[0], c[1])
	}
	stored, report, err := read(t, []byte(export))
	must(t, err)
	want := []string{"/a 2020-01-01T00:00 approved Ana: first", "/a 2020-01-04T00:00 approved Cy to Ana: last"}
	if got := stored.lines(); !slices.Equal(got, want) {
		t.Errorf("stored %.100q", got)
	}
	if len(report.TooLarge) != 2 || report.Reasons[TooLarge] != 2 {
		t.Fatalf("reported %+v", report)
	}
	if got := report.TooLarge[0]; got.Number != 2 || got.Date.Format(time.DateOnly) != "2020-01-02" || got.Bytes < len(huge) {
		t.Errorf("named %+v", got)
	}
}
