-- Times are microseconds since 1970, and 0 means none.

-- One row. Every catalogue writer first raises seq, which makes writers take
-- turns and numbers their changes. Rows with a seq column carry that number.
CREATE TABLE catalog (
    seq BIGINT NOT NULL,
    -- The version of the linking rules that made the tallies, and the seq of the last change to what they know.
    linker_version INTEGER NOT NULL,
    learned_seq BIGINT NOT NULL,
    -- The learned_seq that recent CVEs, and all CVEs, were last linked with.
    recent_linked_seq BIGINT NOT NULL,
    all_linked_seq BIGINT NOT NULL,
    all_linked_at BIGINT NOT NULL
);
INSERT INTO catalog VALUES (0, 0, 0, 0, 0, 0);

-- The newest copy of what each source says about a CVE.
CREATE TABLE statements (
    cve TEXT COLLATE "C" NOT NULL,
    source TEXT NOT NULL,
    hash BIGINT NOT NULL,
    modified BIGINT NOT NULL,
    observed BIGINT NOT NULL,
    body BYTEA NOT NULL,
    PRIMARY KEY (cve, source)
);

-- What lists sort and filter by. The rest of a CVE is merged from its statements when it is read.
CREATE TABLE vulns (
    cve TEXT COLLATE "C" PRIMARY KEY,
    seq BIGINT NOT NULL,
    published BIGINT NOT NULL,
    severity INTEGER NOT NULL,
    -- Whether the links depend on what the linker knows.
    inferred BOOLEAN NOT NULL
) /* WITHOUT ROWID */;
CREATE INDEX vulns_seq ON vulns (seq);
CREATE INDEX vulns_inferred ON vulns (published) WHERE inferred;

CREATE TABLE vendors (
    id BIGINT PRIMARY KEY,
    slug TEXT COLLATE "C" NOT NULL UNIQUE,
    name TEXT NOT NULL
);

CREATE TABLE products (
    id BIGINT PRIMARY KEY,
    seq BIGINT NOT NULL,
    vendor_id BIGINT NOT NULL REFERENCES vendors,
    slug TEXT COLLATE "C" NOT NULL,
    name TEXT NOT NULL,
    -- Products that are one share the id of the product that stands for them.
    group_id BIGINT NOT NULL,
    -- The number of CVEs that show this product.
    link_count BIGINT NOT NULL,
    -- Set when a user or the CPE dictionary named it, so that it is found without a CVE.
    listed BOOLEAN NOT NULL,
    UNIQUE (vendor_id, slug)
);
CREATE INDEX products_seq ON products (seq);
CREATE INDEX products_group ON products (group_id);

CREATE TABLE links (
    cve TEXT COLLATE "C" NOT NULL,
    product_id BIGINT NOT NULL,
    linked_by TEXT NOT NULL,
    -- A hidden link is to the CNA's own name for a product that another link shows.
    hidden BOOLEAN NOT NULL,
    -- JSON, or empty for the most common case: a CPE that NVD gave.
    evidence TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (cve, product_id)
) /* WITHOUT ROWID */;
CREATE INDEX links_product ON links (product_id, hidden);

-- What the linker knows: how many records tie a subject to a product.
CREATE TABLE tallies (
    subject TEXT COLLATE "C" NOT NULL,
    vendor TEXT COLLATE "C" NOT NULL,
    product TEXT COLLATE "C" NOT NULL,
    count BIGINT NOT NULL,
    seq BIGINT NOT NULL,
    PRIMARY KEY (subject, vendor, product)
) /* WITHOUT ROWID */;
CREATE INDEX tallies_seq ON tallies (seq);

CREATE TABLE changes (
    cve TEXT COLLATE "C" NOT NULL,
    seq BIGINT NOT NULL,
    type TEXT COLLATE "C" NOT NULL,
    source TEXT NOT NULL,
    old TEXT NOT NULL,
    new TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (cve, seq, type)
) /* WITHOUT ROWID */;

CREATE TABLE sources (
    name TEXT PRIMARY KEY,
    -- '', then 'open' while the first load is under way, then 'done'.
    baseline TEXT NOT NULL DEFAULT '',
    -- JSON, in the source's own shape.
    cursor TEXT NOT NULL DEFAULT '',
    last_attempt BIGINT NOT NULL DEFAULT 0,
    last_success BIGINT NOT NULL DEFAULT 0,
    last_error TEXT NOT NULL DEFAULT '',
    newest_record BIGINT NOT NULL DEFAULT 0
);

-- Files of a baseline import that has not finished. They stay a baseline whatever is loaded meanwhile.
CREATE TABLE baseline_paths (
    source TEXT NOT NULL,
    path TEXT NOT NULL,
    PRIMARY KEY (source, path)
);
