-- One budget. An interrupted run has no stop reason, and the same command takes it up again.
create table runs (
    id integer primary key,
    kind text not null,  -- crawl or refresh
    topic text not null,
    policy text not null,  -- JSON
    seeds text not null,  -- JSON
    first_address integer not null,  -- URLs from this id on were found by this run or a later one
    started_at text not null,
    ended_at text,
    requests integer not null default 0,  -- charged before they are sent
    seconds real not null default 0,
    stopped text
);

-- Every URL ever seen. The crawl holds the keys in memory, so they need no index here.
create table addresses (
    id integer primary key,  -- dense, from 0
    key integer not null,
    url text not null,
    body text,  -- form fields, for a POST
    host integer not null,  -- its row in hosts; a foreign key would slow the entering of links by half
    via text not null,
    parent integer,
    anchor text not null,
    depth integer not null,
    -- For `in`, SQLite would build a table at each row.
    state text not null check (state = 'queued' or state = 'read' or state = 'redirected' or state = 'skipped' or state = 'failed'),
    reason text,
    detail text,
    target integer,  -- where it redirects
    document integer,  -- the document that it is, or is a copy of
    hops integer not null default 0,  -- redirects in a row that led here
    barren integer not null default 0,  -- useless pages in a row that led here
    pinned real,  -- a priority that was given, not learned
    attempts integer not null default 0,  -- that have failed
    render integer not null default 0,
    request integer,  -- its place among all the requests of the collection
    signals blob,  -- why it was chosen: see focus/signals.py
    visited_at text,
    etag text,
    last_modified text
);
-- Nearly all URLs of a large crawl are queued. The others are counted without reading those.
create index addresses_settled on addresses (state, reason) where state != 'queued';
create index addresses_by_document on addresses (document) where document is not null;

create table hosts (
    id integer primary key,  -- dense, from 0
    name text not null unique,  -- with the port, unless it is the usual one
    requests integer not null default 0,
    resting_until real not null default 0,  -- the Unix time until which it asked to be left alone
    problem text  -- why its queued URLs wait
);

create table robots (
    origin text primary key,
    body blob not null,
    etag text,
    last_modified text
);

-- How pages of one URL pattern have turned out. Only patterns that have wasted a request are here.
create table patterns (
    pattern text primary key,
    useful integer not null,
    useless integer not null
) without rowid;

-- The events that the focus was told of, in order. Replaying them rebuilds the focus.
create table journal (
    position integer primary key,
    kind text not null check (kind = 'page' or kind = 'links' or kind = 'redirect' or kind = 'miss' or kind = 'mark'),
    address integer,
    value integer,  -- a redirect's target, or a mark
    features blob,  -- null for a page or links: the topic or the model has changed, and they must be computed again
    links blob  -- URL ids, int32
);
create index journal_by_address on journal (address);
