-- Who decided what, with a row for each site that the decision reached. Its posts are the rows of undo.
CREATE TABLE decisions (
    batch     BIGINT NOT NULL,
    site      TEXT   NOT NULL,
    actor     TEXT   NOT NULL,
    at        BIGINT NOT NULL,
    action    TEXT   NOT NULL, -- approve, reject, flag, requeue or reply; empty if it was made before this table and is not known
    size      BIGINT NOT NULL,
    undone    BIGINT NOT NULL DEFAULT 0, -- how many of its posts have been put back
    undone_by TEXT   NOT NULL DEFAULT '', -- who last put some back
    undone_at BIGINT NOT NULL DEFAULT 0, -- when that was last tried
    PRIMARY KEY (batch, site)
) {{.Clustered}};
CREATE INDEX decisions_by_actor ON decisions (actor, at);

INSERT INTO decisions (batch, site, actor, at, action, size)
SELECT batch, site, min(actor), min(at),
    max(CASE
        WHEN undo.version = 1 THEN 'reply'
        WHEN undo.version <> submissions.version THEN ''
        WHEN submissions.state = 'approved' THEN 'approve'
        WHEN submissions.state = 'rejected' THEN 'reject'
        WHEN submissions.state = 'flagged' THEN 'flag'
        ELSE 'requeue' END),
    count(*)
FROM undo JOIN submissions ON submissions.seq = undo.seq GROUP BY batch, site;

-- A row's version is 0 once it is undone.
ALTER TABLE undo DROP COLUMN actor;
ALTER TABLE undo DROP COLUMN at;
ALTER TABLE undo ADD COLUMN version_before BIGINT NOT NULL DEFAULT 0;
UPDATE undo SET version_before = version - 1;
CREATE INDEX undo_by_submission ON undo (seq);

-- One row for each address that leads to another page's thread.
CREATE TABLE moves (
    source       {{.Key}},
    target       BIGINT  NOT NULL, -- which may have moved on; threads.moved_to names the end
    actor        TEXT    NOT NULL, -- empty if the move was made before this table
    at           BIGINT  NOT NULL,
    merged       BOOLEAN NOT NULL, -- the target had a thread of its own
    carried_lock BOOLEAN NOT NULL  -- the target was locked by this move
);
CREATE INDEX moves_by_target ON moves (target);
INSERT INTO moves SELECT thread, moved_to, '', 0, FALSE, FALSE FROM threads WHERE moved_to <> 0;

-- The thread that a post was written on, while a move keeps it on another; otherwise 0.
ALTER TABLE submissions ADD COLUMN home BIGINT NOT NULL DEFAULT 0;
