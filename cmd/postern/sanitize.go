package main

type sanitizeCommand struct{}
