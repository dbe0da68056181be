package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"postern/cmd/postern/internal/config"
	"postern/internal/account"
	"postern/internal/audit"
	"postern/internal/site"
)

type userCommand struct {
	Add       userAdd       `cmd:"" help:"Create an admin or a moderator."`
	List      userList      `cmd:"" help:"List the users."`
	Set       userSet       `cmd:"" help:"Change a user's role, sites or display name."`
	Password  userPassword  `cmd:"" aliases:"passwd,reset-password" help:"Set a new password, and sign the user out everywhere."`
	ResetTOTP userResetTOTP `cmd:"" name:"reset-totp" help:"Turn off a user's two-step sign-in."`
	SignOut   userSignOut   `cmd:"" help:"End all of a user's sessions."`
	Remove    userRemove    `cmd:"" help:"Delete a user."`
}

type userName struct {
	Name string `arg:"" help:"The name that the user signs in with."`
	jsonOutput
}

// done confirms a change to the user.
func (c userName) done(std *stdio, err error, change, format string, args ...any) error {
	return c.confirm(std, err, object{"name": c.Name, "change": change}, format, args...)
}

type userAdd struct {
	userName
	Role        account.Role `required:"" env:"-" enum:"admin,moderator" placeholder:"admin|moderator" help:"A moderator decides submissions; an admin also runs the installation."`
	Site        []string     `env:"-" placeholder:"NAME" help:"Limit a moderator to these sites. Default: all."`
	DisplayName string       `env:"-" placeholder:"NAME" help:"The name under the user's replies. Default: their name, or Moderator if that is an e-mail address."`
	passwordInput
}

func (c *userAdd) Run(ctx context.Context, settings *config.Settings, std *stdio) error {
	in, err := open(ctx, settings, std, toFill)
	if err != nil {
		return err
	}
	defer in.close()
	sites, err := siteNames(in.settings.Sites, c.Site)
	if err != nil {
		return err
	}
	password, err := c.read(ctx, std)
	if err != nil {
		return err
	}
	signup := account.Signup{Name: c.Name, DisplayName: c.DisplayName, Password: password}
	rights := account.Rights{Role: c.Role, Sites: sites}
	if err := account.CheckNew(signup, rights); err != nil {
		return err
	}
	if err := in.ensureStore(ctx); err != nil {
		return err
	}
	user, err := account.New(in.db, in.now).Add(ctx, audit.Shell, signup, rights)
	return c.done(std, err, "added", "Added %s as %s.", user.Name, rights)
}

// siteNames returns the names as they are configured.
func siteNames(sites site.Set, typed []string) ([]string, error) {
	var names []string
	for _, name := range typed {
		name = strings.TrimSpace(name)
		s, ok := sites.Lookup(name)
		if !ok || name == "" {
			return nil, fmt.Errorf("--site %q is not one of the sites in these settings: %s", name, strings.Join(sites.Names(), ", "))
		}
		names = append(names, s.Name)
	}
	return names, nil
}

type userList struct{ jsonOutput }

func (c *userList) Run(ctx context.Context, in *installation, std *stdio) error {
	users, err := account.New(in.db, in.now).List(ctx)
	if err != nil {
		return err
	}
	if c.JSON {
		for _, u := range users {
			line := object{"name": u.Name, "display_name": u.DisplayName, "role": u.Role, "sites": u.Sites, "totp": u.TOTP, "created": u.Created}
			if err := json.NewEncoder(std.out).Encode(line); err != nil {
				return err
			}
		}
		return nil
	}
	table := tabwriter.NewWriter(std.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NAME\tROLE\tSITES\tTWO-STEP\tADDED\tDISPLAY NAME")
	for _, u := range users {
		sites, totp := "all", "off"
		if len(u.Sites) > 0 {
			sites = strings.Join(u.Sites, ",")
		}
		if u.TOTP {
			totp = "on"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n", u.Name, u.Role, sites, totp, u.Created.Format(time.DateOnly), u.DisplayName)
	}
	return table.Flush()
}

type userSet struct {
	userName
	Role        account.Role `env:"-" placeholder:"admin|moderator" help:"The new role."`
	Site        []string     `env:"-" xor:"sites" placeholder:"NAME" help:"Limit a moderator to these sites."`
	AllSites    bool         `env:"-" xor:"sites" help:"Let a moderator work on every site."`
	DisplayName *string      `env:"-" placeholder:"NAME" help:"The name under the user's replies. An empty one goes back to the default."`
}

func (c *userSet) Run(ctx context.Context, in *installation, std *stdio) error {
	newRights := c.Role != "" || len(c.Site) > 0 || c.AllSites
	switch {
	case newRights && c.DisplayName != nil:
		return errors.New("change the display name and the rights in two commands")
	case !newRights && c.DisplayName == nil:
		return errors.New("say what to change, with --role, --site, --all-sites or --display-name")
	}
	accounts := account.New(in.db, in.now)
	user, err := accounts.Find(ctx, c.Name)
	if err != nil {
		return err
	}
	if c.DisplayName != nil {
		shown, err := accounts.SetDisplayName(ctx, audit.Shell, user.Name, *c.DisplayName)
		return c.done(std, err, "display_name", "%s now replies as %s.", user.Name, shown)
	}
	rights := account.Rights{Role: cmp.Or(c.Role, user.Role), Sites: user.Sites}
	if len(c.Site) > 0 || c.AllSites || rights.Role == account.Admin {
		if rights.Sites, err = siteNames(in.settings.Sites, c.Site); err != nil {
			return err
		}
	}
	return c.done(std, accounts.SetRights(ctx, audit.Shell, user.Name, rights), "rights", "%s is now %s.", user.Name, rights)
}

type userPassword struct {
	userName
	passwordInput
}

func (c *userPassword) Run(ctx context.Context, in *installation, std *stdio) error {
	accounts := account.New(in.db, in.now)
	user, err := accounts.Find(ctx, c.Name)
	if err != nil {
		return err
	}
	password, err := c.read(ctx, std)
	if err != nil {
		return err
	}
	err = accounts.SetPassword(ctx, audit.Shell, user.Name, password, "")
	return c.done(std, err, "password", "%s has a new password, and is signed out everywhere.", user.Name)
}

type userResetTOTP struct{ userName }

func (c *userResetTOTP) Run(ctx context.Context, in *installation, std *stdio) error {
	err := account.New(in.db, in.now).DisableTOTP(ctx, audit.Shell, c.Name, "")
	return c.done(std, err, "totp_off", "%s now signs in with the password alone.", c.Name)
}

type userSignOut struct{ userName }

func (c *userSignOut) Run(ctx context.Context, in *installation, std *stdio) error {
	return c.done(std, account.New(in.db, in.now).SignOutEverywhere(ctx, audit.Shell, c.Name), "signed_out", "%s is signed out everywhere.", c.Name)
}

type userRemove struct{ userName }

func (c *userRemove) Run(ctx context.Context, in *installation, std *stdio) error {
	return c.done(std, account.New(in.db, in.now).Remove(ctx, audit.Shell, c.Name), "removed", "Removed %s.", c.Name)
}
