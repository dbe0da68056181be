package review

import (
	"errors"

	"github.com/gofiber/fiber/v2"

	"postern/internal/web"
	"postern/moderation"
	"postern/ui/console"
)

// MountErasure adds the admins' way to erase.
func (r *Review) MountErasure() {
	r.con.Add(console.Section{Routes: []console.Route{
		{Method: fiber.MethodPost, Path: "/submissions/:id/erase", Access: console.Admin, Handle: explained(r.erase)},
	}})
}

func (r *Review) erase(c *fiber.Ctx) (err error) {
	id, erased := moderation.ID(c.Params("id")), 0
	switch field(c, "what") {
	case "submission":
		erased, err = r.store.Erase(c.UserContext(), actorOf(c), id)
	case "sender":
		erased, err = r.store.EraseSenders(c.UserContext(), actorOf(c), field(c, "shared") == "true", id)
	default:
		err = web.ErrMalformed
	}
	if errors.Is(err, moderation.ErrShared) {
		return r.con.Redirect(c, "/submissions/"+string(id), console.Warning("Nothing was erased: "+moderation.ErrShared.Error()+"."))
	}
	if errors.Is(err, moderation.ErrTraces) {
		r.con.Log.Error("an erasure is unfinished", "error", err)
		return r.con.Redirect(c, "/", console.Warning(capital(moderation.ErrTraces.Error())+"."))
	}
	if err != nil {
		return err
	}
	return r.con.Redirect(c, "/", console.Done("Erased "+console.Plural(erased, "post")+"."))
}
