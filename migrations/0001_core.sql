-- Keys live here so that replicas share nothing but the database.
CREATE TABLE secrets (
    name  TEXT PRIMARY KEY,
    value {{.Bytes}} NOT NULL
);

-- One counter for each kind of data that processes cache.
CREATE TABLE revisions (
    topic    TEXT PRIMARY KEY,
    revision BIGINT NOT NULL
);

-- The rolling-hour ledger: one row for each slot that a post took in a bucket.
CREATE TABLE quota (
    bucket  BIGINT NOT NULL, -- hash of the site and a fingerprint or an IPv6 /48
    at      BIGINT NOT NULL,
    digest  BIGINT NOT NULL, -- keyed hash of the post, to recognise a repeat
    receipt TEXT   NOT NULL,
    PRIMARY KEY (bucket, at)
) {{.Clustered}};

-- Slots on their way into quota, in the order of their arrival.
CREATE TABLE quota_journal (
    seq     {{.Key}},
    bucket  BIGINT NOT NULL,
    at      BIGINT NOT NULL,
    digest  BIGINT NOT NULL,
    receipt TEXT   NOT NULL
);

-- Set-up mistakes that a server saw, for the console and doctor to report.
CREATE TABLE notices (
    name TEXT PRIMARY KEY,
    at   BIGINT NOT NULL
);
