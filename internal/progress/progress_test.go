package progress

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestWhatIsShown(t *testing.T) {
	bar := "Reading [============            ]  50%"
	for name, c := range map[string]struct {
		terminal bool
		total    int64
		runs     time.Duration
		want     string
	}{
		"a short job prints nothing": {false, 10, time.Second / 2, ""},
		"a long job prints lines":    {false, 10, 5 * time.Second / 2, "Reading: 50%\nReading: 50%\n"},
		"an unknown total":           {false, 0, 3 * time.Second / 2, "Reading: 5\n"},
		"more than the total":        {false, 2, 3 * time.Second / 2, "Reading: 100%\n"},
		"the bar clears itself":      {true, 10, 3 * time.Second / 2, "\r" + bar + "\r" + strings.Repeat(" ", len(bar)) + "\r"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var out strings.Builder
				b := start(&out, "Reading", c.total, c.terminal, time.Second)
				b.Add(5)
				time.Sleep(c.runs)
				b.Stop()
				if out.String() != c.want {
					t.Errorf("shown %q, want %q", out.String(), c.want)
				}
			})
		})
	}
}
