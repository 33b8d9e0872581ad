create table devices (
    id integer primary key,
    name text not null unique,
    token text unique,  -- its SHA-256; null once revoked
    paired_at text not null,
    seen_at text not null,
    connected integer not null default 0,  -- means something only while a crawl runs
    received integer not null default 0,  -- the last message of its spool that was committed
    items integer not null default 0,  -- files and pages that it has looked at, by its own account
    bytes_seen integer not null default 0,  -- their size, by its own account
    bytes_sent integer not null default 0  -- as counted here
);
