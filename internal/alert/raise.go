package alert

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"vulnfeed/internal/catalog"
	"vulnfeed/internal/store"
)

// Notice is something to tell a project through its channels.
type Notice struct {
	AlertID, ProjectID int64
	Reason             Reason
}

// Dispatcher queues notices, in the transaction that raised them.
type Dispatcher func(ctx context.Context, tx *store.Tx, notices []Notice) error

// Raiser returns the catalogue's observer, which raises, withdraws and restores alerts.
func Raiser(dispatch Dispatcher) catalog.Observer {
	return func(ctx context.Context, tx *store.Tx, updates []catalog.Update) error {
		r := raiser{tx: tx, now: store.Now()}
		if err := r.read(ctx, updates); err != nil {
			return err
		}
		for _, u := range updates {
			if err := r.apply(ctx, newChange(u)); err != nil {
				return fmt.Errorf("raise the alerts of %s: %w", u.After.ID, err)
			}
		}
		if len(r.notices) == 0 {
			return nil
		}
		return dispatch(ctx, tx, r.notices)
	}
}

// standing is an alert that exists.
type standing struct {
	id, projectID, groupID int64
	state                  State
	ransomwareNotified     bool
}

type raiser struct {
	tx      *store.Tx
	now     time.Time
	watches map[int64][]watch     // by group
	alerts  map[string][]standing // by CVE
	notices []Notice
}

func (r *raiser) read(ctx context.Context, updates []catalog.Update) error {
	groups, known := map[int64]bool{}, []string{}
	for _, u := range updates {
		for _, l := range u.After.Links {
			groups[l.Product.GroupID] = true
		}
		if u.Before.Record != nil {
			known = append(known, u.After.ID)
		}
	}
	r.watches, r.alerts = map[int64][]watch{}, map[string][]standing{}
	err := r.tx.Each(ctx, func(row store.Row) error {
		var w watch
		err := row.Scan(&w.projectID, &w.productID, &w.groupID, &w.since, &w.versions)
		r.watches[w.groupID] = append(r.watches[w.groupID], w)
		return err
	}, `SELECT s.project_id, s.product_id, p.group_id, s.created_at, s.versions FROM products p JOIN subscriptions s ON s.product_id = p.id
		WHERE p.group_id = ANY($1) ORDER BY s.project_id, s.product_id`, slices.AppendSeq([]int64{}, maps.Keys(groups)))
	if err != nil {
		return fmt.Errorf("read subscriptions: %w", err)
	}
	err = r.tx.Each(ctx, func(row store.Row) error {
		var cve string
		var a standing
		err := row.Scan(&cve, &a.id, &a.projectID, &a.groupID, &a.state, &a.ransomwareNotified)
		r.alerts[cve] = append(r.alerts[cve], a)
		return err
	}, `SELECT a.cve, a.id, a.project_id, p.group_id, a.state, a.ransomware_notified_at > 0
		FROM alerts a JOIN products p ON p.id = a.product_id WHERE a.cve = ANY($1) ORDER BY a.id`, known)
	if err != nil {
		return fmt.Errorf("read alerts: %w", err)
	}
	return nil
}

func (r *raiser) apply(ctx context.Context, c *change) error {
	byProject := map[int64][]standing{}
	for _, a := range r.alerts[c.After.ID] {
		if err := r.revisit(ctx, c, a); err != nil {
			return err
		}
		byProject[a.projectID] = append(byProject[a.projectID], a)
	}
	for _, m := range r.matches(c) {
		told := slices.ContainsFunc(byProject[m.projectID], func(a standing) bool { return c.sameProduct(a.groupID, m.groupID) })
		if told || !c.raises(m.watch, m.link) {
			continue
		}
		id, err := r.raise(ctx, c, m)
		if err != nil {
			return err
		}
		byProject[m.projectID] = append(byProject[m.projectID], standing{id: id, groupID: m.groupID})
	}
	return nil
}

// match is a subscription and a link in the same group.
type match struct {
	watch
	link catalog.Link
}

// matches puts first the pairs that make the clearest alert: a link that is shown, to the very product subscribed to.
func (r *raiser) matches(c *change) []match {
	var matches []match
	for _, l := range c.After.Links {
		for _, w := range r.watches[l.Product.GroupID] {
			matches = append(matches, match{w, l})
		}
	}
	rank := func(m match) (rank int) {
		if m.link.Hidden {
			rank += 2
		}
		if m.productID != m.link.Product.ID {
			rank++
		}
		return rank
	}
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Compare(rank(a), rank(b)) })
	return matches
}

func (r *raiser) raise(ctx context.Context, c *change, m match) (id int64, err error) {
	var ransomwareNotified time.Time
	if c.turnedRansomware {
		ransomwareNotified = r.now
	}
	err = r.tx.One(ctx, `INSERT INTO alerts (project_id, cve, product_id, reason, state, linked_by, evidence, ransomware_notified_at, created_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) RETURNING id`,
		m.projectID, c.After.ID, m.productID, string(c.reason()), string(Active), string(m.link.By), catalog.EncodeEvidence(m.link.Evidence),
		ransomwareNotified, r.now).Scan(&id)
	r.notices = append(r.notices, Notice{id, m.projectID, c.reason()})
	return id, err
}

// revisit brings an existing alert in line with its CVE.
func (r *raiser) revisit(ctx context.Context, c *change, a standing) error {
	linked := slices.ContainsFunc(c.After.Links, func(l catalog.Link) bool { return l.Product.GroupID == a.groupID })
	if linked == (a.state == Withdrawn) {
		state := map[bool]State{true: Active, false: Withdrawn}[linked]
		if _, err := r.tx.Exec(ctx, "UPDATE alerts SET state = $1 WHERE id = $2", string(state), a.id); err != nil {
			return err
		}
	}
	if !c.turnedRansomware || !linked || a.ransomwareNotified ||
		!slices.ContainsFunc(r.watches[a.groupID], func(w watch) bool { return w.projectID == a.projectID && c.reaches(w) }) {
		return nil
	}
	r.notices = append(r.notices, Notice{a.id, a.projectID, RansomwareKnown})
	_, err := r.tx.Exec(ctx, "UPDATE alerts SET ransomware_notified_at = $1 WHERE id = $2", r.now, a.id)
	return err
}
