CREATE TABLE threads (id INTEGER PRIMARY KEY, uri VARCHAR(256) UNIQUE, title VARCHAR(256));
CREATE TABLE comments (
    tid INTEGER, id INTEGER PRIMARY KEY, parent INTEGER, created FLOAT NOT NULL, mode INTEGER,
    remote_addr VARCHAR, text VARCHAR, author VARCHAR, email VARCHAR
);
INSERT INTO threads VALUES (1, '/tides/', 'Tides');
INSERT INTO comments VALUES
    (1, 1, NULL, 1500000000.25, 1, '192.0.2.0', '*Spring* tides, see [the table](https://example.com/t).', 'O&#39;Neil', 'reader@example.org'),
    (1, 2, 1,    1500000060,    2, '192.0.2.0', '* one' || char(10) || '* two', NULL, NULL),
    (1, 3, NULL, 1500000120,    4, '192.0.2.0', '', NULL, NULL),
    (1, 4, 3,    1500000180,    1, '192.0.2.0', 'Its parent is deleted.', 'Ida', NULL),
    (9, 5, NULL, 1500000240,    1, '192.0.2.0', 'Its thread is missing.', 'Joy', NULL);
