ALTER TABLE submissions ADD COLUMN standing TEXT   NOT NULL DEFAULT ''; -- proven or regular, as it arrived
ALTER TABLE submissions ADD COLUMN padding  BIGINT NOT NULL DEFAULT 0;  -- places that it takes in the queue, beyond one
ALTER TABLE submissions ADD COLUMN network  BIGINT NOT NULL DEFAULT 0;  -- keyed hash of a /24 or /48, if it came refused or set aside

CREATE INDEX submissions_regulars ON submissions (fingerprint, site) WHERE state = 'approved' AND fingerprint <> 0;
CREATE INDEX submissions_trimmed  ON submissions (site, state, lane, fingerprint, network, seq) WHERE state = 'refused' OR lane = 'blocked';

UPDATE submissions SET standing = 'regular' WHERE state = 'pending' AND fingerprint <> 0
    AND (fingerprint, site) IN (SELECT fingerprint, site FROM submissions WHERE state = 'approved' AND fingerprint <> 0);
INSERT INTO counters (hour, site, name, n)
SELECT 0, site, 'proven or regular', count(*) FROM submissions WHERE state = 'pending' AND lane <> 'blocked' AND standing <> '' GROUP BY site;
