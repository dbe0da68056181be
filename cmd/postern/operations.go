package main

import "context"

func (s *server) mountOperations(context.Context) error { return nil }
