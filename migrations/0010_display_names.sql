-- The name under a user's replies. Empty until one is chosen.
ALTER TABLE users ADD COLUMN display_name TEXT NOT NULL DEFAULT '';
