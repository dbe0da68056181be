package main

import "context"

type consoleParts struct{}

func (s *server) mountConsole(context.Context) error { return nil }
