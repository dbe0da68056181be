package main

import "context"

func (s *server) mountAlerts(context.Context) error { return nil }
