package main

import (
	"encoding/json"
	"fmt"
)

// jsonOutput gives a command its --json flag.
type jsonOutput struct {
	JSON bool `env:"-" help:"Print one object a line."`
}

type object = map[string]any

// confirm prints a result, as JSON or as a sentence, unless there is an error to return.
func (o jsonOutput) confirm(std *stdio, err error, result any, format string, args ...any) error {
	switch {
	case err != nil:
		return err
	case o.JSON:
		return json.NewEncoder(std.out).Encode(result)
	}
	_, err = fmt.Fprintf(std.out, format+"\n", args...)
	return err
}
