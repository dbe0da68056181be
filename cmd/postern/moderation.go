package main

import "context"

type moderationParts struct{}

type moreModerationCommands struct{}

func (s *server) mountModeration(context.Context) error { return nil }
