package api

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"vulnfeed/internal/project"
)

// Member is a person in a project.
type Member struct {
	ID        int64        `json:"id" doc:"0 for the owner."`
	Email     string       `json:"email"`
	Role      project.Role `json:"role" enum:"owner,admin,member"`
	Invited   bool         `json:"invited" doc:"Whether the address has no account yet."`
	CreatedAt time.Time    `json:"created_at"`
}

// NewMember is a person to add.
type NewMember struct {
	Email string       `json:"email" example:"colleague@example.com"`
	Role  project.Role `json:"role,omitempty" enum:"admin,member" doc:"member if left out."`
}

// MemberRole is a member's new role.
type MemberRole struct {
	Role project.Role `json:"role" enum:"admin,member" example:"admin"`
}

// MemberPath names a member.
type MemberPath struct {
	ProjectPath
	MemberID int64 `path:"member_id"`
}

func (s *Server) memberRoutes() {
	at := func(id, method, below, summary string) route {
		return route{id: id, method: method, path: inProject + "/members" + below, summary: summary, resource: project.Settings}
	}
	add := at("add-member", http.MethodPost, "", "Add or invite a member")
	add.status = http.StatusCreated
	handle(s, at("list-members", http.MethodGet, "", "List the members, the owner first"), s.listMembers)
	handle(s, add, s.addMember)
	handle(s, at("set-member-role", http.MethodPatch, "/{member_id}", "Change a member's role"), s.setRole)
	handle(s, at("remove-member", http.MethodDelete, "/{member_id}", "Remove a member"), s.removeMember)
}

func (s *Server) listMembers(ctx context.Context, c call, in *ProjectList) (List[Member], error) {
	return list(s, c, in.Paging, func(m project.Member) Member { return Member(m) }, whole(s.Projects.Members(ctx, c.Access)))
}

func (s *Server) addMember(ctx context.Context, c call, in *struct {
	ProjectPath
	Body NewMember
}) (Member, error) {
	m, err := s.Projects.AddMember(ctx, c.Access, in.Body.Email, cmp.Or(in.Body.Role, project.RoleMember))
	return Member(m), err
}

func (s *Server) setRole(ctx context.Context, c call, in *struct {
	MemberPath
	Body MemberRole
}) (Member, error) {
	m, err := s.Projects.SetRole(ctx, c.Access, in.MemberID, in.Body.Role)
	return Member(m), err
}

func (s *Server) removeMember(ctx context.Context, c call, in *MemberPath) (Deleted, error) {
	return Deleted{true}, s.Projects.RemoveMember(ctx, c.Access, in.MemberID)
}
