-- What the owner and staff wrote for agents. No reader text ever enters it.
CREATE TABLE catalog_entries (
    site      TEXT   NOT NULL,
    id        TEXT   NOT NULL,
    version   TEXT   NOT NULL, -- hash of the content columns
    stored_at BIGINT NOT NULL, -- never exported
    kind      TEXT   NOT NULL,
    origin    TEXT   NOT NULL,
    role      TEXT   NOT NULL,
    source    TEXT   NOT NULL, -- file, folder or user; never exported
    path      TEXT   NOT NULL,
    title     TEXT   NOT NULL,
    summary   TEXT   NOT NULL,
    excerpt   TEXT   NOT NULL,
    section   TEXT   NOT NULL,
    language  TEXT   NOT NULL,
    tags      TEXT   NOT NULL,
    weight    BIGINT NOT NULL,
    published BIGINT NOT NULL,
    updated   BIGINT NOT NULL,
    body      TEXT   NOT NULL,
    PRIMARY KEY (site, id)
);
CREATE INDEX catalog_versions ON catalog_entries (site, origin, id, version);

-- Texts since changed or removed, kept to tell who wrote a passage first.
CREATE TABLE catalog_history (
    site      TEXT   NOT NULL,
    version   TEXT   NOT NULL,
    stored_at BIGINT NOT NULL,
    text      TEXT   NOT NULL,
    PRIMARY KEY (site, version)
);
