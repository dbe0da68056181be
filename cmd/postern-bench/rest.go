package main

import (
	"context"
	"fmt"
	"slices"
	"time"
)

// measureRest reports on servers that have had no work yet.
func (b *bench) measureRest(ctx context.Context) error {
	own, err := b.startSQLite(ctx)
	if err != nil {
		return err
	}
	time.Sleep(2 * time.Second)
	printHead("At rest", "Start to ready, ms", "Memory, MiB")
	for _, t := range slices.Concat(own, b.peers) {
		ready := 0.0
		if t.own != nil {
			ready = milliseconds(t.own.ready)
		}
		fmt.Printf("| %s | %s | %s |\n", t.name, reading(ready), reading(t.pid.mebibytes("VmRSS")))
	}
	return nil
}
