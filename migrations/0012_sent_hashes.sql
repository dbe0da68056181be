-- A keyed hash of a whole submission as it was sent, by which trace and purge tell copies from look-alikes.
ALTER TABLE submissions ADD COLUMN sent BIGINT NOT NULL DEFAULT 0; -- set when the original expires
ALTER TABLE grant_calls ADD COLUMN sent BIGINT NOT NULL DEFAULT 0; -- of the submission that the call read
