package alert

import (
	"slices"
	"time"

	"vulnfeed/internal/catalog"
	"vulnfeed/internal/link"
	"vulnfeed/internal/project"
	"vulnfeed/internal/vuln"
)

// watch is a subscription.
type watch struct {
	projectID, productID, groupID int64
	since                         time.Time
	versions                      project.Versions
}

// change is an update with what the rules ask of it worked out once.
type change struct {
	catalog.Update
	// worsened is set when the CVE changed, for all its products, in a way that matters.
	worsened bool
	// turnedRansomware is set when its ransomware flag turned to Known.
	turnedRansomware bool
	widened          map[int64]bool // by product, once asked
}

func newChange(u catalog.Update) *change {
	before, after := u.Before.Record, u.After.Record
	c := &change{Update: u, widened: map[int64]bool{}}
	c.turnedRansomware = after.Ransomware() && (before == nil || !before.Ransomware())
	c.worsened = before != nil && (after.Severity() > before.Severity() ||
		after.KEV != nil && before.KEV == nil ||
		len(after.Exploits) > 0 && len(before.Exploits) == 0)
	return c
}

func (c *change) reason() Reason {
	switch {
	case c.turnedRansomware:
		return RansomwareKnown
	case c.Before.Record == nil:
		return NewVulnerability
	}
	return UpdatedVulnerability
}

// reaches reports whether the update can notify a subscriber at all. A
// baseline reaches only those who subscribed before the CVE was published,
// and no update those whose versions it does not affect.
func (c *change) reaches(w watch) bool {
	return (!c.Baseline || c.After.Published.After(w.since)) && !w.spared(c.After)
}

func (w watch) spared(e catalog.Entry) bool {
	return judge(e, w.groupID, w.versions).Verdict == vuln.IsNotAffected
}

// raises reports whether a link, which is in the subscription's group, is news to a project that has no alert for it.
func (c *change) raises(w watch, l catalog.Link) bool {
	return c.reaches(w) && (c.worsened || c.turnedRansomware || c.gained(w, l) || c.widens(l) || w.spared(c.Before))
}

func (c *change) gained(w watch, l catalog.Link) bool {
	if c.Before.Record == nil {
		return true
	}
	if c.At.Sub(c.After.Published) > catalog.Recent && !c.newCPE(l) {
		return false
	}
	for _, old := range c.Before.Links {
		switch {
		case old.Product.GroupID != w.groupID:
		case old.By == link.ByCPE:
			// The group was linked for sure, if under another of its names.
			if old.Product.ID == l.Product.ID || old.Product.ID == w.productID || l.By == link.ByCPE {
				return false
			}
		case old.Product.ID != l.Product.ID && old.Product.ID != w.productID:
			// The link was to a product that has only now joined the group.
		case l.By != link.ByCPE:
			return false
		case old.By != link.ByText && old.CreatedAt.Before(w.since):
			// A CPE that confirms a name is no news to those who saw the CVE listed when
			// they subscribed. A link from text was a guess, so its confirmation is.
			return false
		}
	}
	return true
}

// newCPE reports whether a link is a CPE that somebody added to the record.
// When an old record gains its CNA's list of products, the CPEs in it are as old as the record.
func (c *change) newCPE(l catalog.Link) bool {
	if l.By != link.ByCPE {
		return false
	}
	return l.Evidence.Author == vuln.ByNVD.String() ||
		slices.ContainsFunc(c.Before.Claims, func(claim vuln.Claim) bool { return claim.By == vuln.ByCNA })
}

func (c *change) widens(l catalog.Link) bool {
	widened, asked := c.widened[l.Product.ID]
	if !asked && c.Before.Record != c.After.Record {
		i := slices.IndexFunc(c.Before.Links, func(old catalog.Link) bool { return old.Product.ID == l.Product.ID })
		widened = i >= 0 && vuln.Widened(c.Before.Links[i].Claims(c.Before.Record), l.Claims(c.After.Record))
		c.widened[l.Product.ID] = widened
	}
	return widened
}

// sameProduct reports whether two groups are one product as far as this CVE goes:
// they are one group, or one is the author's own name for the other.
func (c *change) sameProduct(a, b int64) bool {
	return a == b || c.standsBehind(a, b) || c.standsBehind(b, a)
}

func (c *change) standsBehind(own, shown int64) bool {
	for _, name := range c.After.Links {
		if name.Product.GroupID != own {
			continue
		}
		for _, l := range c.After.Links {
			if l.Product.GroupID == shown && slices.Contains(name.Evidence.ShownAs, l.Name.Key) {
				return true
			}
		}
	}
	return false
}
