package main

import "context"

func (s *server) mountIntake(context.Context) error { return nil }
