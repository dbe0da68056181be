package main

type scanCommand struct{}
