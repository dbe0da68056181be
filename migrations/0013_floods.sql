{{- $first := " NULLS FIRST"}}{{if .SQLite}}{{$first = ""}}{{end -}}

ALTER TABLE submissions ADD COLUMN standing      TEXT   NOT NULL DEFAULT ''; -- proven or regular, as it arrived
ALTER TABLE submissions ADD COLUMN padding       BIGINT NOT NULL DEFAULT 0;  -- its weight in the queue, beyond 1
ALTER TABLE submissions ADD COLUMN neighbourhood BIGINT NOT NULL DEFAULT 0;  -- keyed hash of a /24 or /48, if it came refused or set aside

CREATE INDEX submissions_regulars ON submissions (fingerprint, site) WHERE state = 'approved' AND fingerprint <> 0;
CREATE INDEX submissions_trimmed  ON submissions (site, state, lane, fingerprint, neighbourhood, seq) WHERE state = 'refused' OR lane = 'blocked';

UPDATE submissions SET standing = 'regular' WHERE state = 'pending' AND fingerprint <> 0
    AND (fingerprint, site) IN (SELECT fingerprint, site FROM submissions WHERE state = 'approved' AND fingerprint <> 0);

DROP INDEX submissions_by_site;
CREATE INDEX submissions_by_site ON submissions (site, state, lane, seq{{$first}}, signals, standing);

INSERT INTO counters (hour, site, name, n)
SELECT 0, site, 'proven or regular', count(*) FROM submissions WHERE state = 'pending' AND lane <> 'blocked' AND standing <> '' GROUP BY site
UNION ALL SELECT 0, site, 'weight', count(*) FROM submissions WHERE state = 'pending' AND lane <> 'blocked' AND NOT withdrawn GROUP BY site;
