package main

import "context"

func (s *server) mountBroker(context.Context) error { return nil }
