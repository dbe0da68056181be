package main

type catalogCommand struct{}
