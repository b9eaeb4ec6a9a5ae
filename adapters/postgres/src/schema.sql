-- Version 1 of the tables. docs/fleets.md describes them.

-- The versions that may use them. A change that older hosts can live with keeps their rows.
CREATE TABLE lastword.version (number integer PRIMARY KEY);
INSERT INTO lastword.version VALUES (1);

-- Each commit rewrites its store's row, so the pages keep room for that.
CREATE TABLE lastword.stores (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL UNIQUE,
    first_position bigint NOT NULL DEFAULT 1,
    last_position bigint NOT NULL DEFAULT 0,
    epoch bigint NOT NULL DEFAULT 0,
    -- Random, since a restored backup repeats epochs. Null once the owner has closed the store.
    token bigint,
    owner text NOT NULL DEFAULT '',
    lease_ms bigint NOT NULL DEFAULT 0,
    renewed_at timestamptz NOT NULL DEFAULT clock_timestamp()
) WITH (fillfactor = 30);

CREATE TABLE lastword.batches (
    store bigint NOT NULL REFERENCES lastword.stores ON DELETE CASCADE,
    first_position bigint NOT NULL,
    last_position bigint NOT NULL,
    epoch bigint NOT NULL,
    written_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    checksum bigint NOT NULL,
    records bytea NOT NULL,
    PRIMARY KEY (store, last_position)
) WITH (toast_tuple_target = 8160);
-- Compressing would hold up the commit.
ALTER TABLE lastword.batches ALTER records SET STORAGE EXTERNAL;

CREATE TABLE lastword.snapshots (
    store bigint NOT NULL REFERENCES lastword.stores ON DELETE CASCADE,
    position bigint NOT NULL,
    part integer NOT NULL,
    parts integer NOT NULL,
    format integer NOT NULL,
    checksum bigint NOT NULL,
    body bytea NOT NULL,
    PRIMARY KEY (store, position, part)
);
