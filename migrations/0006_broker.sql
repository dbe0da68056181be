-- A grant that a person issued, with all those derived from it. They share their labels.
CREATE TABLE grant_families (
    id      TEXT PRIMARY KEY,           -- of the issued grant
    site    TEXT    NOT NULL,
    issuer  TEXT    NOT NULL,
    trial   BOOLEAN NOT NULL,           -- made by a self-test
    ends    BIGINT  NOT NULL,
    labels  BIGINT  NOT NULL DEFAULT 0,
    calls   BIGINT  NOT NULL DEFAULT 0,
    denials BIGINT  NOT NULL DEFAULT 0,
    hasten  BOOLEAN NOT NULL DEFAULT FALSE, -- it read something since erased
    wiped   BOOLEAN NOT NULL DEFAULT FALSE  -- it has ended and its texts are gone
);
CREATE INDEX grant_families_by_end ON grant_families (ends);

CREATE TABLE grants (
    id         TEXT PRIMARY KEY,
    token_hash {{.Bytes}} NOT NULL UNIQUE,
    family     TEXT   NOT NULL REFERENCES grant_families ON DELETE CASCADE,
    site       TEXT   NOT NULL,
    lineage    TEXT   NOT NULL, -- ids from the issued grant down to this one, between spaces
    task       TEXT   NOT NULL,
    terms      TEXT   NOT NULL, -- JSON
    reach      {{.Bytes}} NOT NULL, -- its destinations, between spaces; reader text in a derived grant
    budget     BIGINT NOT NULL,
    spent      BIGINT NOT NULL DEFAULT 0,
    created    BIGINT NOT NULL,
    expires    BIGINT NOT NULL,
    revoked    BIGINT NOT NULL DEFAULT 0
);
CREATE INDEX grants_by_family ON grants (family);

-- Has a row while the switch that stops all grants is on.
CREATE TABLE grant_stop (
    id BIGINT PRIMARY KEY
);

CREATE TABLE grant_calls (
    family     TEXT    NOT NULL REFERENCES grant_families ON DELETE CASCADE,
    seq        BIGINT  NOT NULL,
    grant_id   TEXT    NOT NULL,
    site       TEXT    NOT NULL,
    at         BIGINT  NOT NULL,
    tool       TEXT    NOT NULL, -- empty if there is none of the name asked for
    outcome    TEXT    NOT NULL,
    denied     BOOLEAN NOT NULL,
    held       BIGINT  NOT NULL, -- the labels that decided it
    gained     BIGINT  NOT NULL, -- the labels of what it returned
    submission TEXT    NOT NULL,
    hash       TEXT    NOT NULL, -- of what it returned
    made       TEXT    NOT NULL, -- a proposal's or grant's id, or a verdict
    wrote      {{.Bytes}} NOT NULL, -- reader text: the assistant's arguments
    content    {{.Bytes}} NOT NULL, -- reader text: a fronted tool's untrusted result
    PRIMARY KEY (family, seq)
);
CREATE INDEX grant_calls_by_hash ON grant_calls (hash) WHERE hash <> '';
CREATE INDEX grant_calls_by_submission ON grant_calls (submission) WHERE submission <> '';
CREATE INDEX grant_calls_denied ON grant_calls (at) WHERE denied;

CREATE TABLE suggestions (
    submission TEXT PRIMARY KEY,
    family     TEXT NOT NULL REFERENCES grant_families ON DELETE CASCADE,
    site       TEXT NOT NULL,
    verdict    TEXT NOT NULL
);
CREATE INDEX suggestions_by_family ON suggestions (family);

CREATE TABLE proposals (
    id           TEXT PRIMARY KEY,
    family       TEXT   NOT NULL REFERENCES grant_families ON DELETE CASCADE,
    seq          BIGINT NOT NULL, -- of the call that made it
    grant_id     TEXT   NOT NULL,
    site         TEXT   NOT NULL,
    tool         TEXT   NOT NULL,
    target       TEXT   NOT NULL, -- the submission answered, or a hash of the server's URL and the tool's definition
    recipients   TEXT   NOT NULL, -- reader text: JSON
    arguments    {{.Bytes}} NOT NULL, -- reader text: the JSON to execute
    labels       BIGINT NOT NULL, -- that its result carries
    digest       TEXT   NOT NULL,
    created      BIGINT NOT NULL,
    expires      BIGINT NOT NULL,
    state        TEXT   NOT NULL,
    decider      TEXT   NOT NULL DEFAULT '',
    decided      BIGINT NOT NULL DEFAULT 0,
    reply        TEXT   NOT NULL DEFAULT '', -- the published comment
    result       {{.Bytes}}                  -- reader text
);
CREATE INDEX proposals_by_family ON proposals (family);
CREATE INDEX proposals_by_state ON proposals (state, expires);
CREATE INDEX proposals_by_reply ON proposals (reply) WHERE reply <> '';

-- A fronted tool's definition as first seen, and the one that disabled it, if any.
CREATE TABLE tool_pins (
    tool    TEXT PRIMARY KEY,
    pinned  TEXT NOT NULL,
    changed TEXT NOT NULL
);
