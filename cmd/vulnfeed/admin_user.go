package main

import (
	"crypto/rand"
	"fmt"
	"io"
	"strings"

	"vulnfeed/internal/account"
	"vulnfeed/internal/app"
	"vulnfeed/internal/wire"
)

type userCmd struct {
	Create        userCreateCmd        `cmd:"" help:"Create an account."`
	List          userListCmd          `cmd:"" help:"List the accounts."`
	SetTier       userSetTierCmd       `cmd:"" help:"Move an account to another tier."`
	ResetPassword userResetPasswordCmd `cmd:"" help:"Give an account a new password."`
	Disable       userDisableCmd       `cmd:"" help:"Stop an account and the tokens of its projects."`
	Enable        userEnableCmd        `cmd:"" help:"Let a disabled account work again."`
}

type userRow struct {
	ID       int64  `json:"id"`
	Email    string `json:"email"`
	Tier     string `json:"tier"`
	IsAdmin  bool   `json:"is_admin"`
	Disabled bool   `json:"disabled"`
	Password string `json:"password,omitempty"` // only one that was made up for the user
}

func newUserRow(u account.User) userRow {
	return userRow{ID: u.ID, Email: u.Email, Tier: u.Tier, IsAdmin: u.IsAdmin, Disabled: !u.DisabledAt.IsZero()}
}

func (u userRow) cells() []any { return []any{u.ID, u.Email, u.Tier, u.IsAdmin, u.Disabled} }

type emailFlag struct {
	Email string `required:"" help:"The account's email address."`
}

type passwordFlag struct {
	PasswordStdin bool `help:"Read the password from standard input."`
}

// read returns nil unless the flag is set.
func (f passwordFlag) read(e *env) (*string, error) {
	if !f.PasswordStdin {
		return nil, nil
	}
	text, err := io.ReadAll(io.LimitReader(e.stdin, 8<<10))
	if err != nil {
		return nil, fmt.Errorf("read the password: %w", err)
	}
	return new(strings.TrimRight(strings.TrimPrefix(string(text), "\uFEFF"), "\r\n")), nil
}

type userCreateCmd struct {
	emailFlag    `embed:""`
	passwordFlag `embed:""`
	Tier         string `help:"free, starter, pro or enterprise (default: free, and an enterprise administrator for the first account)."`
	Admin        bool   `help:"Make it an administrator."`
}

func (c *userCreateCmd) Run(e *env, a *app.App) error {
	password, err := c.read(e)
	if err != nil {
		return err
	}
	u, err := a.Accounts.Create(e.ctx, account.NewUser{Email: c.Email, Tier: c.Tier, IsAdmin: c.Admin, Password: password})
	if err != nil {
		return err
	}
	return e.print(newUserRow(u), "Created account %d, %s, on the %s tier.", u.ID, u.Email, u.Tier)
}

type userListCmd struct{}

func (userListCmd) Run(e *env, a *app.App) error {
	users, err := a.Accounts.List(e.ctx)
	if err != nil {
		return err
	}
	return printList(e, "ID EMAIL TIER ADMIN DISABLED", wire.Map(users, newUserRow))
}

type userSetTierCmd struct {
	emailFlag `embed:""`
	Tier      string `required:"" help:"free, starter, pro or enterprise."`
}

func (c *userSetTierCmd) Run(e *env, a *app.App) error {
	u, err := a.Accounts.SetTier(e.ctx, c.Email, c.Tier)
	if err != nil {
		return err
	}
	return e.print(newUserRow(u), "%s is on the %s tier.", u.Email, u.Tier)
}

type userResetPasswordCmd struct {
	emailFlag    `embed:""`
	passwordFlag `embed:""`
}

func (c *userResetPasswordCmd) Run(e *env, a *app.App) error {
	password, err := c.read(e)
	if err != nil {
		return err
	}
	if password == nil {
		password = new(strings.ToLower(rand.Text()))
	}
	u, err := a.Accounts.SetPassword(e.ctx, c.Email, *password)
	if err != nil {
		return err
	}
	row := newUserRow(u)
	if c.PasswordStdin {
		return e.print(row, "%s has a new password.", u.Email)
	}
	row.Password = *password
	return e.print(row, "The new password of %s is %s", u.Email, *password)
}

type (
	userDisableCmd emailFlag
	userEnableCmd  emailFlag
)

func (c *userDisableCmd) Run(e *env, a *app.App) error { return setDisabled(e, a, c.Email, true) }
func (c *userEnableCmd) Run(e *env, a *app.App) error  { return setDisabled(e, a, c.Email, false) }

func setDisabled(e *env, a *app.App, email string, disabled bool) error {
	u, err := a.Accounts.SetDisabled(e.ctx, email, disabled)
	if err != nil {
		return err
	}
	return e.print(newUserRow(u), "%s is %s.", u.Email, map[bool]string{true: "disabled", false: "enabled"}[disabled])
}
