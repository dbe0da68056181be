package main

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"postern/internal/db"
)

func readServerSettings(ctx context.Context, d *db.DB) (map[string]string, error) {
	var rows []struct{ Name, Value string }
	err := d.Select(ctx, &rows, `SELECT name, value FROM server_settings`)
	record := map[string]string{}
	for _, row := range rows {
		record[row.Name] = row.Value
	}
	return record, err
}

// recordSettings leaves the server's settings in the store. If they are there
// already it writes nothing, so that a restart needs no room on the disk.
func (s *server) recordSettings(ctx context.Context) error {
	record := s.settings.Record()
	stored, err := readServerSettings(ctx, s.db)
	if err != nil {
		return err
	}
	if maps.Equal(stored, record) {
		return nil
	}
	var rows [][]any
	for name, value := range record {
		rows = append(rows, []any{name, value})
	}
	return s.db.Write(ctx, func(tx *db.Tx) error {
		if err := tx.Lock(ctx, db.LockKey("server settings")); err != nil {
			return err
		}
		if _, err := tx.Exec(ctx, `DELETE FROM server_settings`); err != nil {
			return err
		}
		_, err := tx.Insert(ctx, `INSERT INTO server_settings (name, value) VALUES ...`, rows)
		return err
	})
}

// recallSettings gives a command the server's value of each setting that it was
// not told. Where a server has run but left no value, as before an upgrade, it may
// have kept things for ever: an unknown retention then erases nothing.
func (in *installation) recallSettings(ctx context.Context) error {
	record, err := readServerSettings(ctx, in.db)
	if err != nil {
		return err
	}
	if in.served = len(record) > 0; !in.served {
		return nil
	}
	if in.unknown, err = in.settings.Recall(record); err != nil {
		return fmt.Errorf("the settings that the server last ran with: %w; start the server again to record them anew", err)
	}
	for name, days := range in.retention() {
		if slices.Contains(in.unknown, name) {
			*days = 0
		}
	}
	return nil
}

// retention returns the settings by which a sweep erases.
func (in *installation) retention() map[string]*int {
	m := &in.settings.Moderation
	return map[string]*int{
		"keep-fingerprint-days": &m.KeepFingerprintDays, "keep-rejected-days": &m.KeepRejectedDays,
		"keep-original-days": &m.KeepOriginalDays, "keep-refused-days": &m.KeepRefusedDays,
	}
}

// warnIfUnknown says what a command does for lack of any of these settings.
func (in *installation) warnIfUnknown(consequence string, names ...string) {
	var flags []string
	for _, name := range in.unknown {
		if slices.Contains(names, name) {
			flags = append(flags, "--"+name)
		}
	}
	if len(flags) > 0 {
		in.tell(fmt.Sprintf("No server has run since the upgrade, so the store does not know its %s; %s. Start the server, or give its settings.",
			strings.Join(flags, ", "), consequence))
	}
}
