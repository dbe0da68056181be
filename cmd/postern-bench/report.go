package main

import (
	"fmt"
	"strings"
	"time"
)

// printHead starts a Markdown table. Its first column, which names the rows, has no heading.
func printHead(title string, columns ...string) {
	fmt.Printf("\n### %s\n\n| | %s |\n|---|%s\n", title, strings.Join(columns, " | "), strings.Repeat("--:|", len(columns)))
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

// reading leaves a cell empty for what could not be measured.
func reading(value float64) string {
	if value == 0 {
		return ""
	}
	return fmt.Sprintf("%.0f", value)
}
