package project

import (
	"context"
	"errors"
	"fmt"
	"time"

	"vulnfeed/internal/account"
	"vulnfeed/internal/fault"
	"vulnfeed/internal/store"
)

// Role is what a person may do in a project.
type Role string

// The roles.
const (
	RoleOwner  Role = "owner"
	RoleAdmin  Role = "admin"
	RoleMember Role = "member"
)

// Member is a person in a project. The owner's ID is 0.
type Member struct {
	ID    int64
	Email string
	Role  Role
	// Invited is set while the address has no account.
	Invited   bool
	CreatedAt time.Time
}

const memberColumns = "id, email, role, NOT EXISTS (SELECT 1 FROM users u WHERE u.email = members.email), created_at"

func (m *Member) columns() []any { return []any{&m.ID, &m.Email, &m.Role, &m.Invited, &m.CreatedAt} }

// Members lists the project's people, the owner first.
func (s *Service) Members(ctx context.Context, a Access) ([]Member, error) {
	if err := a.Require(Settings.Read()); err != nil {
		return nil, err
	}
	members, err := store.All(ctx, s.DB.Querier, (*Member).columns, "SELECT "+memberColumns+" FROM members WHERE project_id = $1 ORDER BY id", a.Project.ID)
	return append([]Member{{Email: a.Project.OwnerEmail, Role: RoleOwner, CreatedAt: a.Project.CreatedAt}}, members...), err
}

func checkRole(a Access, role Role) error {
	if err := a.Require(Settings.Write()); err != nil {
		return err
	}
	if role != RoleAdmin && role != RoleMember {
		return fault.Field("role", "must be admin or member")
	}
	return nil
}

func readMember(ctx context.Context, tx *store.Tx, a Access, id int64) (m Member, err error) {
	err = tx.One(ctx, "SELECT "+memberColumns+" FROM members WHERE id = $1 AND project_id = $2 FOR UPDATE", id, a.Project.ID).Scan(m.columns()...)
	if errors.Is(err, store.ErrNoRows) {
		return m, fault.New(fault.NotFound, "the project has no member %d, and its owner cannot be changed or removed", id)
	}
	return m, err
}

// AddMember adds or invites a person, who takes one of the tier's member slots. So does the owner.
func (s *Service) AddMember(ctx context.Context, a Access, email string, role Role) (m Member, err error) {
	if err := checkRole(a, role); err != nil {
		return m, err
	}
	if email, err = account.CleanEmail(email); err != nil {
		return m, err
	}
	err = s.DB.Write(ctx, func(tx *store.Tx) error {
		tier, err := s.Accounts.LockTier(ctx, tx, a.Project.OwnerID)
		if err != nil {
			return err
		}
		var id int64
		err = tx.One(ctx, "INSERT INTO members (project_id, email, role, created_at) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING RETURNING id",
			a.Project.ID, email, string(role), store.Now()).Scan(&id)
		if errors.Is(err, store.ErrNoRows) || email == a.Project.OwnerEmail {
			return fault.Field("email", "%s is in the project already", email)
		} else if err != nil {
			return fmt.Errorf("add a member: %w", err)
		}
		var others int
		if err := tx.One(ctx, "SELECT count(*) FROM members WHERE project_id = $1", a.Project.ID).Scan(&others); err != nil {
			return err
		}
		if err := s.Accounts.Tiers.RequireRoom(tier, func(t account.Tier) account.Limit { return t.MemberSlots }, 1+others, "member slots"); err != nil {
			return err
		}
		if m, err = readMember(ctx, tx, a, id); err != nil {
			return err
		}
		return a.Record(ctx, tx, Deed{Action: MemberCreated, Target: email, New: string(role)})
	})
	return m, err
}

// SetRole changes a member's role.
func (s *Service) SetRole(ctx context.Context, a Access, id int64, role Role) (m Member, err error) {
	if err := checkRole(a, role); err != nil {
		return m, err
	}
	err = s.DB.Write(ctx, func(tx *store.Tx) error {
		if m, err = readMember(ctx, tx, a, id); err != nil || m.Role == role {
			return err
		}
		if _, err := tx.Exec(ctx, "UPDATE members SET role = $1 WHERE id = $2", string(role), id); err != nil {
			return fmt.Errorf("change a member's role: %w", err)
		}
		return a.Record(ctx, tx, Deed{Action: MemberUpdated, Target: m.Email, Old: string(m.Role), New: string(role)})
	})
	m.Role = role
	return m, err
}

// RemoveMember takes a person out of the project, or an invitation back.
func (s *Service) RemoveMember(ctx context.Context, a Access, id int64) error {
	if err := a.Require(Settings.Write()); err != nil {
		return err
	}
	return s.DB.Write(ctx, func(tx *store.Tx) error {
		m, err := readMember(ctx, tx, a, id)
		if err != nil {
			return err
		}
		if _, err := tx.Exec(ctx, "DELETE FROM members WHERE id = $1", id); err != nil {
			return fmt.Errorf("remove a member: %w", err)
		}
		return a.Record(ctx, tx, Deed{Action: MemberDeleted, Target: m.Email, Old: string(m.Role)})
	})
}
