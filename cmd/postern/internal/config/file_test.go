package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestADeeplyNestedSettingsFileIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "postern.toml")
	if err := os.WriteFile(path, []byte(strings.Repeat("a.", 40_000)+"a = 1"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := new(Settings).readFile(path, nil); err == nil || !strings.Contains(err.Error(), "line 1: there are more than 10,000 keys") {
		t.Errorf("got %.200v", err)
	}
}
