-- Who did what to which hash. Each link covers its row and the link before it.
-- No other index: one on ids or hashes would make bulk decisions slower as the log
-- grows, for the sake of rare searches.
CREATE TABLE audit (
    seq     {{.Key}},
    at      BIGINT NOT NULL,
    site    TEXT   NOT NULL, -- empty for what concerns the whole installation
    actor   TEXT   NOT NULL,
    action  TEXT   NOT NULL,
    subject TEXT   NOT NULL,
    hash    TEXT   NOT NULL,
    detail  TEXT   NOT NULL,
    link    {{.Bytes}} NOT NULL
);

-- One row: where the chain ends, so that a cut tail shows.
CREATE TABLE audit_head (
    id   {{.Key}},
    seq  BIGINT NOT NULL,
    link {{.Bytes}} NOT NULL
);

CREATE TABLE users (
    id          TEXT PRIMARY KEY,
    name        TEXT   NOT NULL,
    name_key    TEXT   NOT NULL UNIQUE, -- the name, folded
    role        TEXT   NOT NULL,
    sites       TEXT   NOT NULL,        -- names, space-separated; empty for all
    password    TEXT   NOT NULL,        -- Argon2id, in PHC form
    totp_secret TEXT   NOT NULL,        -- empty while the second factor is off
    totp_step   BIGINT NOT NULL,        -- of the last code accepted
    created     BIGINT NOT NULL
);

-- Tokens and codes are stored as their SHA-256, in hex.
CREATE TABLE sessions (
    token   TEXT PRIMARY KEY,
    user_id TEXT    NOT NULL REFERENCES users ON DELETE CASCADE,
    waiting BOOLEAN NOT NULL, -- for the second factor
    expires BIGINT  NOT NULL
);
CREATE INDEX sessions_by_user ON sessions (user_id);

CREATE TABLE recovery_codes (
    user_id TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
    code    TEXT NOT NULL,
    PRIMARY KEY (user_id, code)
);

CREATE TABLE invitations (
    id      TEXT PRIMARY KEY,
    token   TEXT   NOT NULL UNIQUE,
    inviter TEXT   NOT NULL, -- an admin's name; empty for a link that makes the first admin
    role    TEXT   NOT NULL,
    sites   TEXT   NOT NULL,
    expires BIGINT NOT NULL
);
