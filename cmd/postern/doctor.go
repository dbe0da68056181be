package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"postern/cmd/postern/internal/config"
	"postern/internal/account"
	"postern/internal/audit"
	"postern/internal/db"
)

type doctorCommand struct {
	Repair bool `env:"-" help:"First count the posts again, and rebuild search, near-copies and the spam rank."`
	jsonOutput
}

// diagnosis is one line of doctor's report. Only a finding changes the exit status.
type diagnosis struct {
	Check  string `json:"check"`
	Status string `json:"status"` // ok, note or finding
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

// checkup takes the results of one check.
type checkup struct {
	check string
	tell  func(diagnosis)
}

func (c checkup) ok(format string, args ...any) {
	c.tell(diagnosis{c.check, "ok", fmt.Sprintf(format, args...), ""})
}
func (c checkup) note(detail, fix string)    { c.tell(diagnosis{c.check, "note", detail, fix}) }
func (c checkup) finding(detail, fix string) { c.tell(diagnosis{c.check, "finding", detail, fix}) }

// explained reports an error whose own message ends with the fix, after sep.
func (c checkup) explained(message, sep string) {
	if i := strings.LastIndex(message, sep); i >= 0 {
		c.finding(message[:i], message[i+len(sep):])
		return
	}
	c.finding(message, "")
}

func (c *doctorCommand) Run(ctx context.Context, settings *config.Settings, std *stdio) error {
	var verdict error
	tell := func(d diagnosis) {
		label := d.Status
		if d.Status == "finding" {
			label, verdict = "FAIL", errFinding
		}
		if c.JSON {
			_ = json.NewEncoder(std.out).Encode(d)
			return
		}
		fmt.Fprintf(std.out, "%-4s  %-11s  %s\n", label, d.Check, d.Detail)
		if d.Fix != "" {
			fmt.Fprintf(std.out, "%19sFix: %s\n", "", d.Fix)
		}
	}

	checkPermissions(settings, checkup{"permissions", tell})
	why := toDiagnose
	if c.Repair {
		why = toUse // counting a large store takes longer than a server would wait
	}
	in, err := open(ctx, settings, std, why)
	if errors.Is(err, db.ErrNoStore) {
		checkup{"database", tell}.explained(err.Error(), "; ")
		return verdict
	}
	if err != nil {
		checkup{"database", tell}.finding(err.Error(),
			"give doctor the server's --data, --database-url or --config, and run it as the server's user")
		return verdict
	}
	defer in.close()
	type step struct {
		name string
		run  func(context.Context, checkup) error
	}
	var first []step
	if c.Repair {
		first = []step{{"repair", in.repair}}
	}
	for _, step := range append(first, []step{
		{"database", in.checkDatabase},
		{"durability", in.checkDurability},
		{"audit chain", in.checkAudit},
		{"accounts", in.checkAccounts},
		{"counts", in.checkCounts},
		{"queue", in.checkQueue},
		{"search", in.checkTriage},
		{"public URL", in.checkPublicURL},
		{"proxy", in.checkProxy},
		{"alerts", in.checkAlertChannels},
		{"assistant", in.checkTools},
	}...) {
		report := checkup{step.name, tell}
		if err := step.run(ctx, report); err != nil {
			report.finding(err.Error(), "check the database's disk, rights and log; if it is damaged, load a backup with postern restore")
		}
	}
	return verdict
}

func (in *installation) checkDatabase(ctx context.Context, report checkup) error {
	version, err := in.db.SchemaVersion(ctx)
	if err != nil {
		return err
	}
	if err := in.db.Write(ctx, func(tx *db.Tx) error { _, err := tx.Bump(ctx, "doctor"); return err }); err != nil {
		return fmt.Errorf("cannot write: %w", err)
	}
	if in.db.Postgres() {
		report.ok("PostgreSQL takes writes; schema version %d", version)
		return nil
	}
	var damage string // names pages and tables, never a value
	if err := in.db.Get(ctx, &damage, `PRAGMA quick_check(1)`); err != nil {
		return err
	}
	if damage != "ok" {
		return fmt.Errorf("the SQLite file is damaged: %s", strings.ReplaceAll(damage, "\n", " "))
	}
	report.ok("SQLite is sound and takes writes; schema version %d", version)
	return nil
}

// checkDurability asks inside a write, which is where the settings count.
func (in *installation) checkDurability(ctx context.Context, report checkup) error {
	var lax []string
	query, fix := `
		SELECT 'journal_mode' FROM pragma_journal_mode WHERE journal_mode <> 'wal'
		UNION ALL SELECT 'synchronous' FROM pragma_synchronous WHERE synchronous < 2`,
		"move --data to a local disk, where SQLite can keep its %s"
	if in.db.Postgres() {
		query, fix = `SELECT name FROM pg_settings WHERE name IN ('fsync', 'synchronous_commit', 'full_page_writes') AND setting = 'off'`,
			"set %s = on in postgresql.conf, or wherever it was switched off, and reload PostgreSQL"
	}
	if err := in.db.Write(ctx, func(tx *db.Tx) error { return tx.Select(ctx, &lax, query) }); err != nil {
		return err
	}
	for _, setting := range lax {
		report.finding(setting+" is off, so a crash can lose posts that were acknowledged", fmt.Sprintf(fix, setting))
	}
	if len(lax) == 0 {
		report.ok("each commit is synced to disk before it is acknowledged")
	}
	return nil
}

func (in *installation) checkAudit(ctx context.Context, report checkup) error {
	head, err := audit.Verify(ctx, in.db)
	if broken, ok := errors.AsType[*audit.BrokenError](err); ok {
		report.finding(broken.Error(), "find out who else can write to the database, change its password, and compare with a backup from before that entry")
		return nil
	}
	if err == nil {
		report.ok("whole; entries: %d", head.Seq)
	}
	return err
}

func (in *installation) checkAccounts(ctx context.Context, report checkup) error {
	found, err := account.New(in.db, in.now).HasAdmin(ctx)
	switch {
	case err != nil:
		return err
	case found:
		report.ok("there is an admin")
	default:
		report.note("there is no admin yet", "open the link that postern serve prints, or run postern user add NAME --role admin")
	}
	return nil
}

func (in *installation) checkQueue(ctx context.Context, report checkup) error {
	usages, err := in.store.Usage(ctx, nil)
	if err != nil {
		return err
	}
	for _, u := range usages {
		flood, _, err := in.store.Flood(ctx, u)
		if err != nil {
			return err
		}
		near := u.NearBounds()
		if u.Flooded() {
			what, fix := u.Cause()
			report.note(fmt.Sprintf("site %s has had a flood since %s, so a post needs a proof of work; %s: %d", u.Site, flood.Since.Format(time.RFC3339), what, u.Taken()),
				fix+"--challenge-above")
		} else if len(near) == 0 {
			report.ok("site %s has room; pending: %d", u.Site, u.Pending()+u.Blocked)
		}
		for _, b := range near {
			tell := report.note
			if b.Refuses {
				tell = report.finding
			}
			tell(fmt.Sprintf("a bound of site %s is %s: %d of %d %s, and at the bound %s", u.Site, b.State(), b.Taken, b.Bound, b.What, b.Then), b.Fix)
		}
	}
	return nil
}

func (in *installation) checkAlertChannels(ctx context.Context, report checkup) error {
	if len(in.settings.AlertChannels) == 0 {
		report.note("attempts show only in the log and the console", "to be told, set --smtp-url, --webhook-url, --slack-url or --ntfy-url")
	}
	for _, channel := range in.settings.AlertChannels {
		ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
		err := in.checkAlerts(ctx, channel)
		cancel()
		switch {
		case db.Failed(err):
			return err
		case err != nil:
			report.explained(err.Error(), "; ")
		default:
			report.ok("a test alert went out by %s", channel.Name())
		}
	}
	return nil
}

func (in *installation) checkTools(ctx context.Context, report checkup) error {
	pins, err := in.broker().Pins(ctx)
	for _, pin := range pins {
		if pin.Changed == "" {
			report.ok("the tool %s is %s", pin.Tool, pin.Status())
		} else {
			report.finding("the tool "+pin.Tool+" is disabled, because its server changed its definition", "read the change on the console's assistant pages, and accept it if you expected it")
		}
	}
	return err
}
