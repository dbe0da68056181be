package main

import "context"

type visitorParts struct{}

func (s *server) mountVisitor(context.Context) error { return nil }
