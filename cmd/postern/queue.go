package main

type queueCommand struct{}
