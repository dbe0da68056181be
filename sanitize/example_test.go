package sanitize_test

import (
	"errors"
	"fmt"
	"strings"

	"postern/sanitize"
)

func ExampleClean() {
	result, err := sanitize.Clean("Fixed in main.py, see https://example.org/pull/7.\u200b", sanitize.DefaultLimits())
	fmt.Println(result.Text, result.Chars, result.Links, err)
	// Output: Fixed in main.py, see […]. 26 1 <nil>
}

func ExampleRefusal() {
	_, err := sanitize.Clean(strings.Repeat("QUJD", 20), sanitize.DefaultLimits())
	fmt.Println(err, errors.Is(err, sanitize.UnbrokenString))
	// Output: unbroken_string true
}

func ExampleRemoval() {
	original := "Buy\u202e at example.com"
	result, _ := sanitize.Clean(original, sanitize.Limits{})
	for _, r := range result.Removed {
		fmt.Printf("%s %+q\n", r.Kind, original[r.Start:r.End])
	}
	// Output:
	// invisible "\u202e"
	// link "example.com"
}
