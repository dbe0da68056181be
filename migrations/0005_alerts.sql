-- What transactions append. Within a second the rows are folded into alert_tallies.
CREATE TABLE alert_events (
    id      {{.Key}},
    at      BIGINT NOT NULL,
    kind    BIGINT NOT NULL,
    site    TEXT   NOT NULL,
    signals BIGINT NOT NULL,
    total   BIGINT NOT NULL
);

-- What each channel has yet to be told: one row for each kind and site.
CREATE TABLE alert_tallies (
    channel TEXT   NOT NULL,
    kind    BIGINT NOT NULL,
    site    TEXT   NOT NULL,
    message TEXT   NOT NULL, -- the id of the message that carries the row; empty until then
    at      BIGINT NOT NULL, -- of the first event
    signals BIGINT NOT NULL,
    total   BIGINT NOT NULL,
    PRIMARY KEY (channel, message, kind, site)
);

-- When each kind of event on each site was last seen and last told.
CREATE TABLE alert_waves (
    channel TEXT   NOT NULL,
    kind    BIGINT NOT NULL,
    site    TEXT   NOT NULL,
    told    BIGINT NOT NULL,
    PRIMARY KEY (channel, kind, site)
);

-- The one message that a channel is sending, and how that is going.
CREATE TABLE alert_outbox (
    channel  TEXT PRIMARY KEY,
    message  TEXT   NOT NULL,
    created  BIGINT NOT NULL,
    tries    BIGINT NOT NULL,
    next_try BIGINT NOT NULL, -- also the end of the sending replica's lease
    failure  TEXT   NOT NULL
);
