package wire

import (
	"time"

	"vulnfeed/internal/alert"
	"vulnfeed/internal/vuln"
)

// Alert tells one project that one CVE affects one product.
type Alert struct {
	ID                   int64         `json:"id"`
	ProjectID            int64         `json:"project_id"`
	ProjectSlug          string        `json:"project_slug"`
	IsRead               bool          `json:"is_read"`
	CreatedAt            time.Time     `json:"created_at"`
	Vulnerability        Vulnerability `json:"vulnerability"`
	Product              Product       `json:"affected_products" doc:"The one product that the project subscribed to."`
	Reason               alert.Reason  `json:"reason" enum:"new_vulnerability,updated_vulnerability,ransomware_status_changed"`
	RansomwareNotifiedAt *time.Time    `json:"ransomware_notified_at"`
	Verdict              vuln.Verdict  `json:"verdict" enum:"affected,not_affected,unknown" doc:"For the versions in use: unknown when the subscription names none."`
	Finding              *Finding      `json:"verdict_detail,omitempty"`
	Evidence             Evidence      `json:"evidence"`
	State                alert.State   `json:"state" enum:"active,withdrawn,outdated"`
	Status               string        `json:"status" example:"new"`
}

// Alert shows an alert.
func (site Site) Alert(a alert.Alert, detail Detail) Alert {
	finding := a.Finding()
	return Alert{
		a.ID, a.ProjectID, a.ProjectSlug, a.Read, a.CreatedAt, site.Vulnerability(a.Entry, detail), NewProduct(a.Product),
		a.Reason, Time(a.RansomwareNotifiedAt), finding.Verdict, NewFinding(finding), newEvidence(a.LinkedBy, a.Evidence), a.State, a.Status,
	}
}
