package config

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"

	"github.com/alecthomas/kong"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"postern/internal/safetoml"
)

// BeforeResolve is kong's hook. It reads the settings file, offers its keys for the
// flags that neither the command line nor the environment set, and notes which
// settings were told.
func (s *Settings) BeforeResolve(ctx *kong.Context) error {
	flags := slices.DeleteFunc(slices.Clone(ctx.Model.Flags), func(f *kong.Flag) bool { return f.Group == nil }) // --help and --version
	path, _ := ctx.FlagValue(flags[slices.IndexFunc(flags, func(f *kong.Flag) bool { return f.Name == "config" })]).(string)
	values, err := s.readFile(path, flags)
	if err != nil {
		return fmt.Errorf("--config %s: %w", path, err)
	}
	ctx.AddResolver(kong.ResolverFunc(func(_ *kong.Context, _ *kong.Path, flag *kong.Flag) (any, error) {
		if inEnvironment(flag) {
			return nil, nil
		}
		return values[flag], nil
	}))

	s.recorded = []recorded{{"[[site]]", &s.Tables.Site, s.Tables.Site != nil}}
	for _, flag := range flags {
		if flag.Tag.Has("recorded") {
			typed := slices.ContainsFunc(ctx.Path, func(p *kong.Path) bool { return p.Flag == flag })
			s.recorded = append(s.recorded, recorded{flag.Name, flag.Target.Addr().Interface(), typed || inEnvironment(flag) || values[flag] != nil})
		}
	}
	return nil
}

func inEnvironment(flag *kong.Flag) bool {
	return slices.ContainsFunc(flag.Envs, func(name string) bool { return os.Getenv(name) != "" })
}

// readFile fills the tables, and returns the other keys' values as kong takes them.
func (s *Settings) readFile(path string, flags []*kong.Flag) (map[*kong.Flag]any, error) {
	if path == "" {
		return nil, nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text); err != nil {
		return nil, err
	}
	top, fault := safetoml.Decode(string(text))
	if fault != nil {
		return nil, fault
	}
	var f faults
	values := map[*kong.Flag]any{}
	tables := fieldsOf(reflect.ValueOf(&s.Tables).Elem())
	for key, name := range f.keys("", top) {
		i := slices.IndexFunc(flags, func(flag *kong.Flag) bool { return flag.Name == name })
		switch table, isTable := tables[name]; {
		case isTable:
			f.decode(key, top[key], table)
		case i >= 0:
			values[flags[i]] = f.decodeValue(key, top[key], reflect.New(flags[i].Target.Type()).Elem())
		default:
			f.add(key, "is not a setting; postern serve --help lists them")
		}
	}
	return values, errors.Join(f...)
}
