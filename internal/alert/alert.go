// Package alert decides which projects are told of a CVE, and keeps their alerts.
package alert

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"vulnfeed/internal/catalog"
	"vulnfeed/internal/fault"
	"vulnfeed/internal/link"
	"vulnfeed/internal/project"
	"vulnfeed/internal/store"
	"vulnfeed/internal/vuln"
)

// Reason is why an alert was raised, or a notice sent.
type Reason string

// The reasons.
const (
	NewVulnerability     Reason = "new_vulnerability"
	UpdatedVulnerability Reason = "updated_vulnerability"
	RansomwareKnown      Reason = "ransomware_status_changed"
)

// State is what the service holds of an alert. A person's triage is its Status.
type State string

// The states.
const (
	Active    State = "active"
	Withdrawn State = "withdrawn"
)

// Alert tells one project that one CVE affects one product.
type Alert struct {
	ID, ProjectID int64
	ProjectSlug   string
	CVE           string
	Entry         catalog.Entry
	Product       catalog.Product
	Reason        Reason
	State         State
	Status        string
	LinkedBy      link.Method
	Evidence      link.Evidence
	// Versions holds those that the subscription now names.
	Versions             project.Versions
	Read                 bool
	RansomwareNotifiedAt time.Time
	CreatedAt            time.Time
}

const (
	alertColumns = catalog.ProductColumns + `, a.id, a.project_id, pr.slug, a.cve, a.reason, a.state, a.status,
		a.linked_by, a.evidence, a.is_read, a.ransomware_notified_at, a.created_at,
		(SELECT versions FROM subscriptions s WHERE s.project_id = a.project_id AND s.product_id = a.product_id)`
	alertTables = catalog.ProductTables + " JOIN alerts a ON a.product_id = p.id JOIN projects pr ON pr.id = a.project_id"
)

func (a *Alert) columns() []any {
	return append(a.Product.Columns(), &a.ID, &a.ProjectID, &a.ProjectSlug, &a.CVE, &a.Reason, &a.State, &a.Status,
		&a.LinkedBy, catalog.EvidenceColumn(&a.Evidence), &a.Read, &a.RansomwareNotifiedAt, &a.CreatedAt, &a.Versions)
}

// Finding is the verdict on the versions in use. With none it is unknown.
func (a *Alert) Finding() vuln.Finding { return judge(a.Entry, a.Product.GroupID, a.Versions) }

func judge(e catalog.Entry, group int64, versions []string) vuln.Finding {
	if len(versions) == 0 || e.Record == nil {
		return vuln.Finding{Verdict: vuln.IsUnknown}
	}
	return vuln.Judge(e.ClaimsOn(group), versions...)
}

// Service reads and marks alerts.
type Service struct{ DB *store.DB }

// Filter selects and orders alerts. Its zero value selects all, newest first.
type Filter struct {
	Read                        *bool
	Severities                  []vuln.Severity
	Status                      string
	State                       State
	CreatedAfter, CreatedBefore time.Time
	// OrderBy is created_at, severity or is_read. A leading "-" reverses it.
	OrderBy string
}

func (f Filter) order() (string, error) {
	key, reversed := strings.CutPrefix(f.OrderBy, "-")
	direction := map[bool]string{true: " DESC"}[reversed]
	switch key {
	case "":
		return "a.created_at DESC, a.id DESC", nil
	case "created_at":
		return "a.created_at" + direction + ", a.id" + direction, nil
	case "severity":
		return severityOf + direction + ", a.id DESC", nil
	case "is_read":
		return "a.is_read" + direction + ", a.id DESC", nil
	}
	return "", fault.Field("order_by", "%.40q is not an order: use created_at, severity or is_read, with - to reverse it", f.OrderBy)
}

const severityOf = "(SELECT severity FROM vulns WHERE cve = a.cve)"

func (f Filter) where(projectID int64) *store.Where {
	var w store.Where
	w.Add("a.project_id = ?", projectID)
	if f.Read != nil {
		w.Add("a.is_read = ?", *f.Read)
	}
	if len(f.Severities) > 0 {
		ranks := make([]int64, len(f.Severities))
		for i, s := range f.Severities {
			ranks[i] = int64(s)
		}
		w.Add(severityOf+" = ANY(?)", ranks)
	}
	w.AddText("a.status = ?", f.Status)
	w.AddText("a.state = ?", string(f.State))
	w.AddSpan("a.created_at", f.CreatedAfter, f.CreatedBefore)
	return &w
}

// List returns a page of the project's alerts, and their number.
func (s *Service) List(ctx context.Context, a project.Access, f Filter, page store.Page) ([]Alert, int, error) {
	if err := a.Require(project.Alerts.Read()); err != nil {
		return nil, 0, err
	}
	order, err := f.order()
	if err != nil {
		return nil, 0, err
	}
	where := f.where(a.Project.ID)
	alerts, count, err := store.Paged(ctx, s.DB.Querier, page, (*Alert).columns, alertColumns, alertTables+where.String(), order, where.Args...)
	if err != nil {
		return nil, 0, fmt.Errorf("list alerts: %w", err)
	}
	return alerts, count, s.addEntries(ctx, alerts)
}

func (s *Service) addEntries(ctx context.Context, alerts []Alert) error {
	ids := make([]string, len(alerts))
	for i, a := range alerts {
		ids[i] = a.CVE
	}
	entries, err := catalog.Entries(ctx, s.DB.Querier, ids)
	for i := range alerts {
		alerts[i].Entry = entries[alerts[i].CVE]
	}
	return err
}

// Get returns one of the project's alerts.
func (s *Service) Get(ctx context.Context, a project.Access, id int64) (Alert, error) {
	if err := a.Require(project.Alerts.Read()); err != nil {
		return Alert{}, err
	}
	var one [1]Alert
	err := s.DB.One(ctx, "SELECT "+alertColumns+" FROM "+alertTables+" WHERE a.id = $1 AND a.project_id = $2", id, a.Project.ID).Scan(one[0].columns()...)
	if errors.Is(err, store.ErrNoRows) {
		return Alert{}, fault.New(fault.NotFound, "the project has no alert %d", id)
	}
	if err == nil {
		err = s.addEntries(ctx, one[:])
	}
	return one[0], err
}

// Mark marks an alert as read or unread. A repeat changes nothing and logs nothing.
func (s *Service) Mark(ctx context.Context, a project.Access, id int64, read bool) (Alert, error) {
	if _, err := s.mark(ctx, a, read, " AND id = $3", id); err != nil {
		return Alert{}, err
	}
	return s.Get(ctx, a, id)
}

// MarkAllRead marks the project's alerts as read, and returns how many were not.
func (s *Service) MarkAllRead(ctx context.Context, a project.Access) (int, error) {
	return s.mark(ctx, a, true, "")
}

func (s *Service) mark(ctx context.Context, a project.Access, read bool, condition string, args ...any) (marked int, err error) {
	if err := a.Require(project.Alerts.Write()); err != nil {
		return 0, err
	}
	names := map[bool]string{true: "read", false: "unread"}
	action := map[bool]project.Action{true: project.AlertRead, false: project.AlertUnread}[read]
	err = s.DB.Write(ctx, func(tx *store.Tx) error {
		var deeds []project.Deed
		err := tx.Each(ctx, func(r store.Row) error {
			var id int64
			var cve string
			err := r.Scan(&id, &cve)
			deeds = append(deeds, project.Deed{Action: action, Target: fmt.Sprintf("alert %d (%s)", id, cve), Old: names[!read], New: names[read]})
			return err
		}, "UPDATE alerts SET is_read = $1 WHERE project_id = $2 AND is_read <> $1"+condition+" RETURNING id, cve", append([]any{read, a.Project.ID}, args...)...)
		if err != nil {
			return fmt.Errorf("mark alerts: %w", err)
		}
		marked = len(deeds)
		return a.Record(ctx, tx, deeds...)
	})
	return marked, err
}
