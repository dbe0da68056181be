{{- /* SQLite ends every index with the row's key by itself. */ -}}
{{- $seq := ", seq"}}{{if .SQLite}}{{$seq = ""}}{{end -}}

CREATE TABLE submissions (
    seq         {{.Key}},                         -- rises with time; ids and receipts are encryptions of it
    site        TEXT    NOT NULL,
    shelf       BIGINT  NOT NULL,                 -- 0-2 pending (ordinary, attempt, blocked), 3 approved, 4 rejected, 5 flagged, 6 refused
    thread      BIGINT  NOT NULL,                 -- keyed hash of site and page
    fingerprint BIGINT  NOT NULL DEFAULT 0,
    signals     BIGINT  NOT NULL DEFAULT 0,
    parent      BIGINT  NOT NULL DEFAULT 0,
    root        BIGINT  NOT NULL,                 -- the first ancestor, or the row itself
    version     BIGINT  NOT NULL DEFAULT 1,       -- rises with each decision
    revision    BIGINT  NOT NULL DEFAULT 0,       -- of the queue, when the row last changed
    indexed     BOOLEAN NOT NULL DEFAULT FALSE,
    copy_group  BIGINT  NOT NULL DEFAULT 0,
    follows     BOOLEAN NOT NULL DEFAULT FALSE,   -- another row stands for its group in the queue
    score       BIGINT  NOT NULL DEFAULT 0,       -- spam rank, 0 to 100
    origin      TEXT    NOT NULL DEFAULT 'form',
    shared      BOOLEAN NOT NULL DEFAULT FALSE,   -- the address stands for many people
    withdrawn   BOOLEAN NOT NULL DEFAULT FALSE,   -- by its author
    trimmed     BOOLEAN NOT NULL DEFAULT FALSE,   -- the originals have expired
    refusal     TEXT    NOT NULL DEFAULT '',
    detector    BIGINT  NOT NULL DEFAULT 0,
    links       BIGINT  NOT NULL DEFAULT 0,
    created_at  BIGINT  NOT NULL,
    imported_at BIGINT  NOT NULL DEFAULT 0,
    decided_at  BIGINT  NOT NULL DEFAULT 0,
    decided_by  TEXT    NOT NULL DEFAULT '',
    sha256      {{.Bytes}} NOT NULL,
    page        TEXT    NOT NULL,
    name        TEXT    NOT NULL,
    text        TEXT    NOT NULL,
    -- An original is NULL where it equals the cleaned value.
    original_page {{.Bytes}},
    original_name {{.Bytes}},
    original      {{.Bytes}}
);

-- A new post enters only this index, at its end. The indexer adds it to those below.
CREATE INDEX submissions_unindexed ON submissions (seq) WHERE NOT indexed;

CREATE INDEX submissions_by_age    ON submissions (site, shelf, follows{{$seq}}) WHERE indexed;
CREATE INDEX submissions_by_rank   ON submissions (site, shelf, follows, score, seq, thread, signals) WHERE indexed AND shelf < 3;
CREATE INDEX submissions_by_thread ON submissions (thread, site, shelf, seq, signals) WHERE indexed;
CREATE INDEX submissions_by_sender ON submissions (fingerprint, site{{$seq}}) WHERE indexed AND fingerprint <> 0;
CREATE INDEX submissions_by_group  ON submissions (copy_group, site, shelf, follows{{$seq}}) WHERE copy_group <> 0 AND shelf < 3;
CREATE INDEX submissions_by_signal ON submissions (signals, site, shelf{{$seq}}) WHERE indexed AND signals <> 0;
CREATE INDEX submissions_by_signal_rank ON submissions (signals, site, shelf, score{{$seq}}) WHERE indexed AND signals <> 0 AND shelf < 3;

CREATE INDEX submissions_published ON submissions (thread, root{{$seq}}) WHERE shelf = 3;
CREATE INDEX submissions_refused   ON submissions (site, fingerprint{{$seq}}) WHERE shelf = 6;

-- Search terms, derived from submissions.
{{if .SQLite -}}
CREATE VIRTUAL TABLE search USING fts5(terms, content='', columnsize=0, detail=none, tokenize=ascii);
INSERT INTO search (search, rank) VALUES ('secure-delete', 1);
{{- else -}}
CREATE TABLE search (
    rowid BIGINT PRIMARY KEY,
    terms TSVECTOR NOT NULL
);
CREATE INDEX search_terms ON search USING GIN (terms);
{{- end}}

-- How many near-copies of one text wait on one shelf.
CREATE TABLE copy_groups (
    copy_group BIGINT NOT NULL,
    site       TEXT   NOT NULL,
    shelf      BIGINT NOT NULL,
    size       BIGINT NOT NULL,
    PRIMARY KEY (copy_group, site, shelf)
) {{.Clustered}};

-- A counter is the sum of its slots, so that replicas need not wait for one row.
CREATE TABLE counters (
    hour BIGINT NOT NULL, -- since 1970, or 0 for a running total
    site TEXT   NOT NULL,
    name TEXT   NOT NULL,
    slot BIGINT NOT NULL,
    n    BIGINT NOT NULL,
    PRIMARY KEY (hour, site, name, slot)
) {{.Clustered}};

-- A page has a row only once a moderator has published on it, locked it or moved it.
CREATE TABLE threads (
    thread   {{.Key}},
    site     TEXT    NOT NULL,
    page     TEXT    NOT NULL,
    comments BIGINT  NOT NULL DEFAULT 0,
    locked   BOOLEAN NOT NULL DEFAULT FALSE,
    moved_to BIGINT  NOT NULL DEFAULT 0
);
CREATE INDEX threads_by_page ON threads (site, page);
CREATE INDEX threads_moved   ON threads (moved_to) WHERE moved_to <> 0;

-- The latest changes to what visitors see, for the caches of every process.
CREATE TABLE thread_changes (
    revision BIGINT NOT NULL,
    thread   BIGINT NOT NULL,
    PRIMARY KEY (revision, thread)
) {{.Clustered}};

CREATE TABLE blocks (
    fingerprint BIGINT NOT NULL,
    site        TEXT   NOT NULL,
    cause       BIGINT NOT NULL, -- a submission
    batch       BIGINT NOT NULL,
    created_by  TEXT   NOT NULL,
    created_at  BIGINT NOT NULL,
    expires_at  BIGINT NOT NULL,
    PRIMARY KEY (fingerprint, site)
) {{.Clustered}};

CREATE TABLE pauses (
    site      TEXT PRIMARY KEY,
    paused_by TEXT   NOT NULL,
    paused_at BIGINT NOT NULL
);

-- What each transaction of a decision changed: keys and numbers, as JSON.
CREATE TABLE undo (
    revision {{.Key}},
    batch    BIGINT NOT NULL,
    actor    TEXT   NOT NULL,
    at       BIGINT NOT NULL,
    steps    TEXT   NOT NULL
);
CREATE INDEX undo_by_batch ON undo (batch);

-- Outlives the submission, so that importing again does not bring back what was erased.
CREATE TABLE imported (
    mark {{.Key}}, -- keyed hash of site, source and the source's id
    seq  BIGINT NOT NULL
);
