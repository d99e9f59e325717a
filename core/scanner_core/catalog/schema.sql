-- Every version of a record takes the next number of one counter, `head`, as its `seq`, so the
-- tables are their own change log. `born` is the number of its first version.
-- Runs add assets above `published`, where readers do not look. One transaction then brings
-- items and collections in line, deletes the retired versions and moves `published` up.
CREATE TABLE meta (id TEXT NOT NULL, head INTEGER NOT NULL, published INTEGER NOT NULL);

-- `digest` stands for a folder's `size` entries and their plans. It is trusted when `claim` is 0.
CREATE TABLE folders (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    uri TEXT NOT NULL UNIQUE,
    digest BLOB,
    size INTEGER NOT NULL DEFAULT 0,
    claim INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX folders_claimed ON folders (claim) WHERE claim != 0;
CREATE TABLE mounts (uri TEXT PRIMARY KEY) WITHOUT ROWID;

-- A hidden asset has no id, item or body. `listing` is 0 for an asset of a tree.
CREATE TABLE assets (
    seq INTEGER PRIMARY KEY,
    born INTEGER NOT NULL,
    folder INTEGER NOT NULL,
    name TEXT NOT NULL,
    listing INTEGER NOT NULL,
    plan INTEGER NOT NULL,
    state INTEGER NOT NULL,
    remarks TEXT NOT NULL,
    companion TEXT NOT NULL,
    id TEXT NOT NULL,
    item TEXT NOT NULL,
    grp TEXT NOT NULL,
    entry BLOB NOT NULL,
    body BLOB NOT NULL,
    saved BLOB NOT NULL
);
CREATE INDEX assets_by_place ON assets (folder, name);
CREATE INDEX assets_by_group ON assets (grp);
CREATE INDEX assets_listed ON assets (listing, folder, born) WHERE listing != 0;
CREATE INDEX assets_unsettled ON assets (folder) WHERE state != 0;
CREATE INDEX assets_remarked ON assets (folder, listing, remarks) WHERE remarks != '';
CREATE INDEX assets_companions ON assets (folder) WHERE companion != '';
CREATE TABLE retired (seq INTEGER PRIMARY KEY);

-- Groups to aggregate again. `member` is an item with a changed asset, or empty.
CREATE TABLE dirty (
    namespace TEXT, grp TEXT, member TEXT, PRIMARY KEY (namespace, grp, member)
) WITHOUT ROWID;

CREATE TABLE items (
    seq INTEGER PRIMARY KEY,
    born INTEGER NOT NULL,
    id TEXT NOT NULL UNIQUE,
    grp TEXT NOT NULL,
    collection TEXT NOT NULL,
    plan INTEGER NOT NULL,
    body BLOB NOT NULL
);
CREATE INDEX items_by_group ON items (grp);
CREATE INDEX items_by_collection ON items (collection, plan);

CREATE TABLE collections (
    seq INTEGER PRIMARY KEY,
    born INTEGER NOT NULL,
    id TEXT NOT NULL UNIQUE,
    grp TEXT NOT NULL,
    collection TEXT NOT NULL,
    plan INTEGER NOT NULL,
    body BLOB NOT NULL
);

CREATE TABLE plans (key INTEGER PRIMARY KEY, note BLOB NOT NULL);
CREATE TABLE contents (
    sha1 TEXT, key TEXT, facts BLOB NOT NULL, UNIQUE (sha1, key)
);
CREATE TABLE failures (uri TEXT NOT NULL, step TEXT NOT NULL, reason TEXT NOT NULL);
CREATE INDEX failures_by_uri ON failures (uri);

-- An output has confirmed everything up to `position`, and was sent nothing above `reach`.
CREATE TABLE outputs (
    destination TEXT,
    namespace TEXT,
    name TEXT NOT NULL,
    position INTEGER NOT NULL DEFAULT 0,
    reach INTEGER NOT NULL DEFAULT 0,
    state TEXT NOT NULL DEFAULT '',
    PRIMARY KEY (destination, namespace)
);
CREATE TABLE refusals (
    destination TEXT, namespace TEXT, seq INTEGER, id TEXT NOT NULL, reason TEXT NOT NULL,
    PRIMARY KEY (destination, namespace, seq)
);

-- Kept only while some output may hold the record and has not heard. `revived`: the id is back.
CREATE TABLE tombstones (
    seq INTEGER PRIMARY KEY,
    born INTEGER NOT NULL,
    namespace TEXT NOT NULL,
    id TEXT NOT NULL,
    collection TEXT,
    revived INTEGER NOT NULL DEFAULT 0,
    UNIQUE (namespace, id)
);

-- The sources, workflows and last run of each config, for `status`.
CREATE TABLE configs (name TEXT PRIMARY KEY, note BLOB NOT NULL);

-- The recent publishings. By these a search index knows that its past is this catalog's past.
CREATE TABLE editions (number INTEGER PRIMARY KEY, token INTEGER NOT NULL);

-- The sources of each config, as it last ran.
CREATE TABLE sources (config TEXT NOT NULL, note BLOB NOT NULL);
-- A source whose removals are not yet applied, and `head` when its first such run began.
CREATE TABLE unswept (source INTEGER PRIMARY KEY, since INTEGER NOT NULL);
