// Package account holds users and the tiers that govern their projects.
package account

import (
	"context"
	"errors"
	"fmt"
	"net/mail"
	"strings"
	"time"

	"vulnfeed/internal/fault"
	"vulnfeed/internal/store"
)

// User is an account.
type User struct {
	ID         int64
	Email      string
	Tier       string
	IsAdmin    bool
	DisabledAt time.Time
	CreatedAt  time.Time
}

const userColumns = "id, email, tier, is_admin, disabled_at, created_at"

func (u *User) columns() []any {
	return []any{&u.ID, &u.Email, &u.Tier, &u.IsAdmin, &u.DisabledAt, &u.CreatedAt}
}

// Service manages accounts.
type Service struct {
	DB    *store.DB
	Tiers Tiers
}

// NewUser is what Create needs.
type NewUser struct {
	Email string
	// Tier may be empty: the first account is then an Enterprise administrator, and any other is Free.
	Tier    string
	IsAdmin bool
	// Password is nil for an account that cannot sign in with one.
	Password *string
}

func normalEmail(email string) string { return strings.ToLower(strings.TrimSpace(email)) }

// CleanEmail checks an address, and puts it in lower case.
func CleanEmail(text string) (string, error) {
	email := normalEmail(text)
	if address, err := mail.ParseAddress(email); err != nil || address.Address != email || len(email) > 254 {
		return "", fault.Field("email", "%.80q is not an email address", text)
	}
	return email, nil
}

// Create makes an account.
func (s *Service) Create(ctx context.Context, n NewUser) (User, error) {
	email, err := CleanEmail(n.Email)
	if err != nil {
		return User{}, err
	}
	if n.Tier == "" {
		none, err := s.None(ctx)
		if err != nil {
			return User{}, err
		}
		if n.Tier = s.Tiers[0].Name; none {
			n.Tier, n.IsAdmin = s.Tiers.Top().Name, true
		}
	}
	tier, err := s.Tiers.Find(n.Tier)
	var hash string
	if err == nil && n.Password != nil {
		hash, err = hashPassword(*n.Password)
	}
	if err != nil {
		return User{}, err
	}
	var u User
	err = s.DB.Write(ctx, func(tx *store.Tx) error {
		return tx.One(ctx, `INSERT INTO users (email, tier, is_admin, password_hash, created_at) VALUES ($1, $2, $3, $4, $5)
			ON CONFLICT (email) DO NOTHING RETURNING `+userColumns, email, tier.Name, n.IsAdmin, hash, store.Now()).Scan(u.columns()...)
	})
	if errors.Is(err, store.ErrNoRows) {
		return User{}, fault.New(fault.Conflict, "there is already an account for %s", email)
	}
	return u, err
}

// None reports whether there is no account yet.
func (s *Service) None(ctx context.Context) (none bool, err error) {
	err = s.DB.One(ctx, "SELECT NOT EXISTS (SELECT 1 FROM users)").Scan(&none)
	return none, err
}

// List returns every account.
func (s *Service) List(ctx context.Context) ([]User, error) {
	return store.All(ctx, s.DB.Querier, (*User).columns, "SELECT "+userColumns+" FROM users ORDER BY id")
}

// ByEmail finds an account.
func (s *Service) ByEmail(ctx context.Context, email string) (User, error) {
	return oneUser(ctx, s.DB.Querier, "SELECT "+userColumns+" FROM users WHERE email = $1", email)
}

func oneUser(ctx context.Context, q store.Querier, query, email string, args ...any) (User, error) {
	var u User
	err := q.One(ctx, query, append([]any{normalEmail(email)}, args...)...).Scan(u.columns()...)
	if errors.Is(err, store.ErrNoRows) {
		return u, fault.New(fault.NotFound, "there is no account for %.80q", email)
	}
	return u, err
}

func (s *Service) set(ctx context.Context, email, column string, value any) (u User, err error) {
	err = s.DB.Write(ctx, func(tx *store.Tx) error {
		u, err = oneUser(ctx, tx.Querier, "UPDATE users SET "+column+" = $2 WHERE email = $1 RETURNING "+userColumns, email, value)
		return err
	})
	return u, err
}

// SetTier moves an account to another tier. A downgrade deletes nothing.
func (s *Service) SetTier(ctx context.Context, email, name string) (User, error) {
	tier, err := s.Tiers.Find(name)
	if err != nil {
		return User{}, err
	}
	return s.set(ctx, email, "tier", tier.Name)
}

// SetPassword replaces an account's password.
func (s *Service) SetPassword(ctx context.Context, email, password string) (User, error) {
	hash, err := hashPassword(password)
	if err != nil {
		return User{}, err
	}
	return s.set(ctx, email, "password_hash", hash)
}

// SetDisabled stops, or lets work again, an account and the tokens of its projects.
func (s *Service) SetDisabled(ctx context.Context, email string, disabled bool) (User, error) {
	var since time.Time
	if disabled {
		since = store.Now()
	}
	return s.set(ctx, email, "disabled_at", since)
}

// LockTier returns a user's tier, and keeps out other transactions that count against its limits.
func (s *Service) LockTier(ctx context.Context, tx *store.Tx, userID int64) (Tier, error) {
	var name string
	if err := tx.One(ctx, "SELECT tier FROM users WHERE id = $1 FOR UPDATE", userID).Scan(&name); err != nil {
		return Tier{}, fmt.Errorf("read the owner's tier: %w", err)
	}
	return s.Tiers.Find(name)
}
