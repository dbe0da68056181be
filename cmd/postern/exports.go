package main

import "context"

type exportParts struct{}

func (s *server) mountExports(context.Context) error { return nil }
