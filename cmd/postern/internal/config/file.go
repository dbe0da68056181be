package config

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"github.com/alecthomas/kong"
)

// BeforeResolve is kong's hook. It reads the settings file, and offers its keys
// for the flags that neither the command line nor the environment set.
func (s *Settings) BeforeResolve(ctx *kong.Context) error {
	flags := ctx.Model.Flags
	path, _ := ctx.FlagValue(flags[slices.IndexFunc(flags, func(f *kong.Flag) bool { return f.Name == "config" })]).(string)
	if path == "" {
		return nil
	}
	values, err := s.readFile(path, flags)
	if err != nil {
		return fmt.Errorf("--config %s: %w", path, err)
	}
	ctx.AddResolver(kong.ResolverFunc(func(_ *kong.Context, _ *kong.Path, flag *kong.Flag) (any, error) {
		if slices.ContainsFunc(flag.Envs, func(name string) bool { return os.Getenv(name) != "" }) {
			return nil, nil
		}
		return values[flag], nil
	}))
	return nil
}

func (s *Settings) readFile(path string, flags []*kong.Flag) (map[*kong.Flag]any, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var top map[string]any
	if err := toml.Unmarshal(text, &top); err != nil {
		return nil, err
	}
	meta, err := toml.Decode(string(text), &s.Tables)
	if err != nil {
		return nil, err
	}
	values := map[*kong.Flag]any{}
	var f faults
	for _, key := range meta.Undecoded() {
		name := strings.ReplaceAll(strings.ToLower(key.String()), "_", "-")
		i := slices.IndexFunc(flags, func(flag *kong.Flag) bool { return flag.Name == name })
		switch {
		case i >= 0:
			values[flags[i]] = top[key[0]]
		case len(key) > 1:
			f.add(key.String(), "is not a key of that table; keys are spelled with hyphens, and general settings go above the first table")
		default:
			f.add(key.String(), "is not a setting; postern serve --help lists them")
		}
	}
	return values, errors.Join(f...)
}
