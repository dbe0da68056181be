package broker

import (
	"context"
	"database/sql"
	"errors"
	"net/http"
	"slices"

	"postern/internal/audit"
	"postern/internal/db"
	"postern/internal/notify"
	"postern/internal/web"
	"postern/moderation/broker/policy"
	"postern/moderation/broker/upstream"
)

// ErrNoChange refuses to decide on a definition other than the one that disabled a tool.
var ErrNoChange = web.Refuse(http.StatusConflict, "no_such_change", "No tool is disabled by that definition. Look at the tools again.")

// Pin is what Postern remembers of a fronted tool.
type Pin struct {
	Tool string
	// Pinned is the definition as first seen or last accepted; empty before its first use.
	Pinned upstream.Definition
	// Changed is the latest other definition. The tool is disabled while it is set.
	Changed upstream.Definition
}

// Status is "unused", "pinned" or "disabled".
func (p Pin) Status() string {
	switch {
	case p.Changed != "":
		return "disabled"
	case p.Pinned == "":
		return "unused"
	}
	return "pinned"
}

const (
	selectPins = `SELECT tool, pinned, changed FROM tool_pins `
	upsertPin  = `
		INSERT INTO tool_pins (tool, pinned, changed) VALUES ($1, $2, $3)
		ON CONFLICT (tool) DO UPDATE SET pinned = excluded.pinned, changed = excluded.changed`
)

func findPin(ctx context.Context, q db.Querier, tool string) (Pin, error) {
	pin := Pin{Tool: tool}
	if err := q.Get(ctx, &pin, selectPins+`WHERE tool = $1`, tool); !errors.Is(err, sql.ErrNoRows) {
		return pin, err
	}
	return pin, nil
}

// Pins lists every declared tool.
func (b *Broker) Pins(ctx context.Context) (pins []Pin, err error) {
	pins = make([]Pin, len(b.fronted))
	for i, tool := range b.fronted {
		if pins[i], err = findPin(ctx, b.db, tool.Name()); err != nil {
			return nil, err
		}
	}
	return pins, nil
}

// verify returns a tool's definition if it is the pinned one, pinning it on first
// sight. Any other disables the tool, even if the server later changes back.
func (b *Broker) verify(ctx context.Context, session *upstream.Session, tool upstream.Tool) (upstream.Definition, error) {
	seen, offered := session.Definitions[tool.Remote]
	if !offered {
		return "", denial{policy.DeniedFailure, "The fronted server does not offer this tool."}
	}
	pin, err := findPin(ctx, b.db, tool.Name())
	if err == nil && seen != pin.Pinned && seen != pin.Changed {
		err = b.write(ctx, func(tx *db.Tx) (err error) {
			pin, err = b.notice(ctx, tx, tool.Name(), seen)
			return err
		})
	}
	if err == nil && pin.Changed != "" {
		err = denial{outcome: policy.DeniedChanged}
	}
	return seen, err
}

// notice records a definition that was new when last looked at.
func (b *Broker) notice(ctx context.Context, tx *db.Tx, tool string, seen upstream.Definition) (Pin, error) {
	pin, err := findPin(ctx, tx, tool)
	if err != nil || seen == pin.Pinned {
		return pin, err
	}
	before := pin.Status()
	if pin.Pinned == "" {
		pin.Pinned = seen
	} else {
		pin.Changed = seen
	}
	if _, err := tx.Exec(ctx, upsertPin, tool, pin.Pinned, pin.Changed); err != nil || pin.Status() == before {
		return pin, err
	}
	if pin.Changed != "" {
		if err := notify.Enqueue(ctx, tx, notify.Event{At: b.now(), Kind: notify.Denial}); err != nil {
			return pin, err
		}
	}
	return pin, audit.Append(ctx, tx, audit.Entry{At: b.now(), Actor: audit.System, Action: "tool." + pin.Status(), Subject: tool, Hash: seen.Hash()})
}

// Accept pins the changed definition with that hash, and enables its tool again.
// Proposals made under the old one cannot be approved.
func (b *Broker) Accept(ctx context.Context, actor, hash string) error {
	return b.enable(ctx, actor, "tool.accept", hash, func(pin Pin) upstream.Definition { return pin.Changed })
}

// Keep discards the changed definition with that hash, and enables its tool again as it was
// pinned. A server that still offers another definition disables it at the next call.
func (b *Broker) Keep(ctx context.Context, actor, hash string) error {
	return b.enable(ctx, actor, "tool.keep", hash, func(pin Pin) upstream.Definition { return pin.Pinned })
}

func (b *Broker) enable(ctx context.Context, actor, action, hash string, choose func(Pin) upstream.Definition) error {
	return b.write(ctx, func(tx *db.Tx) error {
		var changed []Pin
		if err := tx.Select(ctx, &changed, selectPins+`WHERE changed <> ''`); err != nil {
			return err
		}
		i := slices.IndexFunc(changed, func(p Pin) bool { return p.Changed.Hash() == hash })
		if i < 0 {
			return ErrNoChange
		}
		if _, err := tx.Exec(ctx, upsertPin, changed[i].Tool, choose(changed[i]), ""); err != nil {
			return err
		}
		return audit.Append(ctx, tx, audit.Entry{At: b.now(), Actor: actor, Action: action, Subject: changed[i].Tool, Hash: hash})
	})
}
