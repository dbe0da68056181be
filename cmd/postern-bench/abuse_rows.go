package main

import (
	"context"
	"strings"

	"github.com/valyala/fasthttp"
)

// abuse is one kind of load that a stranger can send.
type abuse struct {
	name, title string
	from        func() string // the next request's address
	request     func(*fasthttp.Request)
	// reaches is a kind of answer that must occur, or else the load is not what its title says.
	reaches string

	prepare     func(*bench, context.Context, *target) error
	followUp    func(*fasthttp.Request, *fasthttp.Response) bool // as in load
	connections int                                              // in place of --connections
	// readsThreads marks a load that may push realThreads out of the cache, and hold up their readers.
	readsThreads bool
}

var unprovenPosts = abuse{
	name: "unproven", title: "Posts without a proof, from a million addresses",
	from: millionAddresses, request: ordinaryPost, reaches: proofRequired,
}

// abuses are the rows of the measure abuse.
var abuses = []abuse{
	{
		name: "over-limit", title: "Posts over the limit, from one address",
		from: oneAddress, request: ordinaryPost, reaches: "429 rate_limited",
	},
	unprovenPosts,
	{
		name: "unproven-form", title: "Posts without a proof, as a browser's form",
		from: millionAddresses, request: formPost, reaches: proofRequired,
	},
	{
		name: "wrong-proofs", title: "Wrong solutions to real challenges",
		from: millionAddresses, request: ordinaryPost, followUp: guessProof, reaches: wrongProof,
	},
	{
		name: "long-home", title: "Over-long attempts, from 100 /64s of one /56",
		from: oneHome, request: overLongAttempt, reaches: "422 too_long",
	},
	{
		name: "long", title: "Over-long attempts, from a million addresses",
		from: millionAddresses, request: overLongAttempt, reaches: "422 too_long",
	},
	{
		name: "largest", title: "Attempts that fill a body",
		from: millionAddresses, request: largestAttempt, reaches: "422 too_long",
	},
	{
		name: "dearest", title: "Attempts whose name and text are 16 KiB of accents",
		from: millionAddresses, request: dearestAttempt, reaches: "422 unbroken_string",
	},
	{
		name: "orphans", title: "Attempts with an unknown parent",
		from: millionAddresses, request: orphanAttempt, reaches: "422 unknown_parent",
	},
	{
		name: "withdrawn", title: "Padded posts, each withdrawn",
		from: millionAddresses, request: paddedPost, followUp: withdraw, reaches: served,
	},
	{
		name: "blocked", title: "Posts from 1,500 blocked senders",
		from: blockedSender, request: ordinaryPost, prepare: (*bench).blockSenders, reaches: postAccepted,
	},
	{
		name: "thread-one", title: "`/thread` with made-up parameters, from one address",
		from: oneAddress, request: madeUpThread, prepare: (*bench).cacheThreads, readsThreads: true, reaches: served,
	},
	{
		name: "thread-crowd", title: "`/thread` with made-up parameters, from one address on 1,000 connections", connections: 1000,
		from: oneAddress, request: madeUpThread, prepare: (*bench).cacheThreads, readsThreads: true, reaches: served,
	},
	{
		name: "thread", title: "`/thread` with made-up parameters, from a million addresses",
		from: millionAddresses, request: madeUpThread, prepare: (*bench).cacheThreads, readsThreads: true, reaches: served,
	},
	{
		name: "measure", title: "`/measure` of 16 KiB",
		from: millionAddresses, request: dearestMeasure, reaches: served,
	},
	{
		name: "counts", title: "`/counts` of 100 pages",
		from: millionAddresses, request: hundredCounts, prepare: (*bench).importThreads, reaches: served,
	},
	{
		name: "receipts", title: "Made-up receipts",
		from: millionAddresses, request: madeUpReceipt, reaches: "404 not_found",
	},
}

func abuseNames() string {
	var names []string
	for _, a := range abuses {
		names = append(names, a.name)
	}
	return strings.Join(names, ",")
}
