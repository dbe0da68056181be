-- The settings that a server last started with, for commands that are not told
-- otherwise. A value is JSON, and never a secret.
CREATE TABLE server_settings (
    name  TEXT PRIMARY KEY,
    value TEXT NOT NULL
);

-- Any row means that a server has run on the store. The first release recorded no
-- settings, but only its server made the key for fingerprints.
INSERT INTO server_settings (name, value)
SELECT 'served before the upgrade', 'true' FROM secrets WHERE name = 'fingerprint';
