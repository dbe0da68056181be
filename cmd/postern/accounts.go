package main

import "context"

func (s *server) mountAccounts(context.Context) error { return nil }
