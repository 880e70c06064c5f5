package project

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"time"

	"vulnfeed/internal/account"
	"vulnfeed/internal/fault"
	"vulnfeed/internal/store"
)

// Token is an API token, without its secret.
type Token struct {
	ID, ProjectID int64
	Name          string
	// Prefix is the start of the token, "vf_" and 8 characters. It is not secret.
	Prefix                                      string
	Scopes                                      []Scope
	MCP                                         bool
	ExpiresAt, LastUsedAt, RevokedAt, CreatedAt time.Time
}

const tokenColumns = "t.id, t.project_id, t.name, t.prefix, t.scopes, t.is_mcp_enabled, t.expires_at, t.last_used_at, t.revoked_at, t.created_at"

func (t *Token) columns() []any {
	return []any{&t.ID, &t.ProjectID, &t.Name, &t.Prefix, (*scopeList)(&t.Scopes), &t.MCP, &t.ExpiresAt, &t.LastUsedAt, &t.RevokedAt, &t.CreatedAt}
}

// scopeList is stored as words.
type scopeList []Scope

func (l *scopeList) Scan(value any) (err error) {
	*l, err = ParseScopes(strings.Fields(fmt.Sprint(value)))
	return err
}

func (l scopeList) String() string { return strings.Trim(fmt.Sprint([]Scope(l)), "[]") }

func hashToken(raw string) string {
	sum := sha256.Sum256([]byte(raw))
	return hex.EncodeToString(sum[:])
}

// CreateToken makes a token with t's name, scopes, MCP flag and expiry. Its raw value is returned this once.
func (s *Service) CreateToken(ctx context.Context, a Access, t Token) (_ Token, raw string, err error) {
	var features []account.Feature
	if t.MCP {
		features = append(features, account.MCP)
	}
	if err := a.Require(Settings.Write(), features...); err != nil {
		return Token{}, "", err
	}
	if t.Name, err = cleanName(t.Name); err != nil {
		return Token{}, "", err
	}
	t.ProjectID, t.CreatedAt, t.Prefix = a.Project.ID, store.Now(), "vf_"+strings.ToLower(rand.Text()[:8])
	if !t.ExpiresAt.IsZero() && t.ExpiresAt.Before(t.CreatedAt) {
		return Token{}, "", fault.Field("expires_at", "the token would have expired already")
	}
	raw, scopes := t.Prefix+"_"+strings.ToLower(rand.Text() + rand.Text())[:40], scopeList(t.Scopes).String()
	err = s.DB.Write(ctx, func(tx *store.Tx) error {
		err := tx.One(ctx, `INSERT INTO tokens (project_id, name, prefix, hash, scopes, is_mcp_enabled, expires_at, created_at)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8) RETURNING id`,
			t.ProjectID, t.Name, t.Prefix, hashToken(raw), scopes, t.MCP, t.ExpiresAt, t.CreatedAt).Scan(&t.ID)
		if err != nil {
			return fmt.Errorf("create the token: %w", err)
		}
		return a.Record(ctx, tx, Deed{Action: TokenCreated, Target: t.Prefix, New: scopes})
	})
	return t, raw, err
}

// Tokens lists, for the operator, the tokens of a project, or of all if projectID is 0. Revoked ones stay listed.
func (s *Service) Tokens(ctx context.Context, projectID int64) ([]Token, error) {
	return store.All(ctx, s.DB.Querier, (*Token).columns,
		"SELECT "+tokenColumns+" FROM tokens t WHERE t.project_id = $1 OR $1 = 0 ORDER BY t.id", projectID)
}

// RevokeToken stops a token of the project at once. Repeats are harmless.
func (s *Service) RevokeToken(ctx context.Context, a Access, id int64) (t Token, err error) {
	if err := a.Require(Settings.Write()); err != nil {
		return t, err
	}
	err = s.DB.Write(ctx, func(tx *store.Tx) error {
		err := tx.One(ctx, "SELECT "+tokenColumns+" FROM tokens t WHERE t.id = $1 AND t.project_id = $2 FOR UPDATE", id, a.Project.ID).Scan(t.columns()...)
		if errors.Is(err, store.ErrNoRows) {
			return fault.New(fault.NotFound, "the project has no token %d", id)
		}
		if err != nil || !t.RevokedAt.IsZero() {
			return err
		}
		t.RevokedAt = store.Now()
		if _, err := tx.Exec(ctx, "UPDATE tokens SET revoked_at = $1 WHERE id = $2", t.RevokedAt, id); err != nil {
			return fmt.Errorf("revoke the token: %w", err)
		}
		return a.Record(ctx, tx, Deed{Action: TokenRevoked, Target: t.Prefix, Old: "active", New: "revoked"})
	})
	return t, err
}

// Authenticate finds what a raw token gives access to. address is where the caller is.
func (s *Service) Authenticate(ctx context.Context, raw, address string) (Access, error) {
	var t Token
	var p Project
	var disabled time.Time
	err := s.DB.One(ctx, "SELECT "+tokenColumns+", "+projectColumns+", u.disabled_at FROM "+projectTables+
		" JOIN tokens t ON t.project_id = pr.id WHERE t.hash = $1", hashToken(raw)).Scan(append(append(t.columns(), p.columns()...), &disabled)...)
	now := store.Now()
	switch {
	case errors.Is(err, store.ErrNoRows):
		return Access{}, fault.New(fault.Unauthenticated, "the token is not valid")
	case err != nil:
		return Access{}, fmt.Errorf("look up a token: %w", err)
	case !t.RevokedAt.IsZero():
		return Access{}, fault.New(fault.Unauthenticated, "the token was revoked")
	case !t.ExpiresAt.IsZero() && !now.Before(t.ExpiresAt):
		return Access{}, fault.New(fault.Unauthenticated, "the token has expired")
	case !disabled.IsZero():
		return Access{}, fault.New(fault.Unauthenticated, "the account that owns the token's project is disabled")
	}
	if now.Sub(t.LastUsedAt) > time.Minute {
		s.touch(ctx, t.ID, now)
	}
	return s.access(p, Actor{Type: "api_token", TokenName: t.Name, TokenPrefix: t.Prefix, Address: address}, &t)
}

// touch notes a token's use. A request does not wait long for that, as an import may hold the database.
func (s *Service) touch(ctx context.Context, id int64, now time.Time) {
	if _, busy := s.touching.LoadOrStore(id, true); busy {
		return
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer s.touching.Delete(id)
		// If this fails, the token's next use tries again.
		_, _ = s.DB.Exec(context.WithoutCancel(ctx), "UPDATE tokens SET last_used_at = $1 WHERE id = $2", now, id)
	}()
	select {
	case <-done:
	case <-time.After(20 * time.Millisecond):
	}
}
