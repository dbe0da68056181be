package main

type grantCommand struct{}

type moreBrokerCommands struct{}
