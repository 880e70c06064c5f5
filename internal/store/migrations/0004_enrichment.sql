-- When the newest whole copy of a list, such as KEV, was made. An older one is not loaded.
ALTER TABLE sources ADD COLUMN snapshot_at BIGINT NOT NULL DEFAULT 0;

-- The seq of the last change to the scores below, and to the CWE names.
ALTER TABLE catalog ADD COLUMN epss_seq BIGINT NOT NULL DEFAULT 0;
ALTER TABLE catalog ADD COLUMN cwe_seq BIGINT NOT NULL DEFAULT 0;

-- The current score, also of CVEs that are not in the catalogue yet.
CREATE TABLE epss (
    cve TEXT COLLATE "C" PRIMARY KEY,
    date BIGINT NOT NULL,
    score DOUBLE PRECISION NOT NULL,
    percentile DOUBLE PRECISION NOT NULL,
    -- The score of the newest row in epss_history, from which a move is measured.
    noted DOUBLE PRECISION NOT NULL,
    seq BIGINT NOT NULL
) /* WITHOUT ROWID */;

CREATE TABLE epss_history (
    cve TEXT COLLATE "C" NOT NULL,
    date BIGINT NOT NULL,
    score DOUBLE PRECISION NOT NULL,
    percentile DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (cve, date)
) /* WITHOUT ROWID */;

CREATE TABLE cwes (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL
);
INSERT INTO cwes VALUES ('NVD-CWE-Other', 'Other'), ('NVD-CWE-noinfo', 'Insufficient Information');
