-- What transactions append. Each second the rows are folded into alert_tallies.
CREATE TABLE alert_events (
    id      {{.Key}},
    at      BIGINT NOT NULL,
    kind    BIGINT NOT NULL,
    site    TEXT   NOT NULL,
    signals BIGINT NOT NULL,
    total   BIGINT NOT NULL
);

-- What each channel has yet to be told.
CREATE TABLE alert_tallies (
    channel TEXT   NOT NULL,
    kind    BIGINT NOT NULL,
    site    TEXT   NOT NULL,
    at      BIGINT NOT NULL, -- of the first event counted
    latest  BIGINT NOT NULL, -- when the count last grew
    signals BIGINT NOT NULL,
    total   BIGINT NOT NULL,
    told    BIGINT NOT NULL, -- when the count last went into a message
    PRIMARY KEY (channel, kind, site)
);

-- The one message that a channel is sending. Later events wait in the tallies.
CREATE TABLE alert_outbox (
    channel  TEXT PRIMARY KEY,
    id       BIGINT NOT NULL,
    created  BIGINT NOT NULL,
    events   TEXT   NOT NULL, -- the tallies that it carries, as JSON
    tries    BIGINT NOT NULL,
    next_try BIGINT NOT NULL, -- also the end of the sending replica's lease
    failure  TEXT   NOT NULL
);
