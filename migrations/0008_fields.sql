{{- /* SQLite ends every index with the row's key by itself. For NULLS FIRST, see moderation.Range.InIndex. */ -}}
{{- $seq := ", seq"}}{{$first := " NULLS FIRST"}}{{if .SQLite}}{{$seq = ""}}{{$first = ""}}{{end -}}

-- Search, near-copies and the rank are derived. moderation/triage makes its own tables for them.
DROP TABLE search;
DROP TABLE copy_groups;

-- The quota is one table.
INSERT INTO quota (bucket, at, digest, receipt)
SELECT bucket, at, digest, receipt FROM quota_journal WHERE at <> 0 ON CONFLICT DO NOTHING;
DROP TABLE quota_journal;

ALTER TABLE submissions RENAME TO old_submissions;
ALTER TABLE undo RENAME TO old_undo;
ALTER TABLE counters RENAME TO old_counters;

CREATE TABLE submissions (
    seq         {{.Key}},         -- rises with each arrival; ids and receipts are encryptions of it
    site        TEXT    NOT NULL,
    state       TEXT    NOT NULL, -- pending, approved, rejected, flagged or refused
    lane        TEXT    NOT NULL, -- ordinary, attempts or blocked; empty unless pending
    thread      BIGINT  NOT NULL, -- keyed hash of site and page
    fingerprint BIGINT  NOT NULL,
    signals     BIGINT  NOT NULL,
    parent      BIGINT  NOT NULL,
    root        BIGINT  NOT NULL, -- the first ancestor, or the row itself
    version     BIGINT  NOT NULL, -- rises with each decision
    revision    BIGINT  NOT NULL, -- of the queue, when the row last changed
    origin      TEXT    NOT NULL,
    shared      BOOLEAN NOT NULL, -- the address stands for many people
    withdrawn   BOOLEAN NOT NULL, -- by its author
    refusal     TEXT    NOT NULL,
    detector    BIGINT  NOT NULL,
    links       BIGINT  NOT NULL,
    created_at  BIGINT  NOT NULL,
    arrived_at  BIGINT  NOT NULL, -- later than created_at for an import
    decided_at  BIGINT  NOT NULL,
    decided_by  TEXT    NOT NULL,
    sha256      {{.Bytes}} NOT NULL,
    page        TEXT    NOT NULL, -- the one field that moves with its thread
    fields      {{.Bytes}} NOT NULL, -- the others, as shown: names and values in turn, as netstrings
    original    {{.Bytes}}           -- all fields as sent, in the same form; NULL once expired
);

CREATE TABLE undo (
    batch   BIGINT NOT NULL,
    seq     BIGINT NOT NULL,
    version BIGINT NOT NULL, -- that the decision gave the submission
    state   TEXT   NOT NULL, -- to return it to
    lane    TEXT   NOT NULL,
    actor   TEXT   NOT NULL,
    at      BIGINT NOT NULL,
    PRIMARY KEY (batch, seq)
) {{.Clustered}};

CREATE TABLE counters (
    hour BIGINT NOT NULL, -- since 1970, or 0 for a running total
    site TEXT   NOT NULL,
    name TEXT   NOT NULL,
    n    BIGINT NOT NULL,
    PRIMARY KEY (hour, site, name)
) {{.Clustered}};

-- Which submissions each transaction altered, imported or deleted, for triage to follow.
CREATE TABLE changes (
    revision {{.Key}},
    erasure  BOOLEAN NOT NULL, -- on request, or by retention
    size     BIGINT  NOT NULL,
    seqs     TEXT    NOT NULL  -- JSON
);
INSERT INTO changes (revision, erasure, size, seqs) VALUES (1, FALSE, 0, '[]');

-- The rest copies the rows of schema 6, where one number stood for a state and a lane.
CREATE TABLE old_places (shelf {{.Key}}, state TEXT NOT NULL, lane TEXT NOT NULL);
INSERT INTO old_places VALUES (0, 'pending', 'ordinary'), (1, 'pending', 'attempts'), (2, 'pending', 'blocked'),
    (3, 'approved', ''), (4, 'rejected', ''), (5, 'flagged', ''), (6, 'refused', '');

{{$bytes := "convert_to(CAST(%s AS TEXT), 'UTF8')"}}{{if .SQLite}}{{$bytes = "CAST(%s AS BLOB)"}}{{end -}}
{{$field := print (printf $bytes "'4:%[1]s,' || length(%[2]s) || ':'") " || %[2]s || " (printf $bytes "','") -}}
{{$text := printf $bytes "text"}}{{$name := printf $bytes "name"}}{{$page := printf $bytes "page" -}}

INSERT INTO submissions
SELECT seq, site, state, lane, thread, fingerprint,
    signals - (signals & 256), -- near_copy is derived
    parent, root, version, revision, origin, shared, withdrawn, refusal, detector, links,
    created_at, CASE imported_at WHEN 0 THEN created_at ELSE imported_at END, decided_at, decided_by, sha256, page,
    CAST({{printf $field "text" $text}} || {{printf $field "name" $name}} AS {{.Bytes}}),
    CASE WHEN NOT trimmed THEN CAST(
        {{printf $field "text" (printf "coalesce(original, %s)" $text)}} ||
        {{printf $field "name" (printf "coalesce(original_name, %s)" $name)}} ||
        {{printf $field "page" (printf "coalesce(original_page, %s)" $page)}} AS {{.Bytes}}) END
FROM old_submissions CROSS JOIN old_places WHERE old_places.shelf = old_submissions.shelf;

INSERT INTO undo
SELECT batch, CAST(step.value ->> 0 AS BIGINT), CAST(step.value ->> 1 AS BIGINT), state, lane, actor, at
FROM old_undo
CROSS JOIN {{if .SQLite}}json_each(steps){{else}}json_array_elements(CAST(steps AS JSON)){{end}} AS step
CROSS JOIN old_places WHERE shelf = CAST(step.value ->> 2 AS BIGINT)
ON CONFLICT DO NOTHING;

INSERT INTO counters
SELECT hour, site, name, sum(n) FROM old_counters WHERE hour <> 0 OR name IN ('evidence overflow', 'imported') GROUP BY hour, site, name
UNION ALL SELECT 0, site, trim(state || ' ' || lane), count(*) FROM submissions GROUP BY site, state, lane
UNION ALL SELECT 0, '', 'revision', max(n) FROM (
    SELECT max(seq) AS n FROM submissions UNION ALL SELECT revision FROM revisions WHERE topic = 'queue' UNION ALL SELECT 1) AS used;
DELETE FROM revisions WHERE topic = 'queue';

DROP TABLE old_submissions;
DROP TABLE old_undo;
DROP TABLE old_counters;
DROP TABLE old_places;

CREATE INDEX submissions_by_site   ON submissions (site, state, lane, seq{{$first}}, signals);
CREATE INDEX submissions_by_thread ON submissions (thread, state, lane, seq{{$first}}, signals);
CREATE INDEX submissions_by_sender ON submissions (fingerprint{{$seq}}{{$first}}) WHERE fingerprint <> 0;
CREATE INDEX submissions_published ON submissions (thread, root{{$seq}}) WHERE state = 'approved';
{{if not .SQLite}}ANALYZE submissions;{{end}}
