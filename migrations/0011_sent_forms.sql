-- The console's forms that were sent, so that none acts twice. The id, and the key that
-- seals the answer, are derived from the request, which is stored nowhere.
CREATE TABLE sent_forms (
    id     {{.Bytes}} PRIMARY KEY,
    sent   BIGINT NOT NULL,
    state  TEXT   NOT NULL,    -- running, done or failed
    beats  BIGINT NOT NULL,    -- rises while the action runs
    answer {{.Bytes}} NOT NULL -- empty until it is done, and again once it is old
) {{.Clustered}};
