create table settings (
    name text primary key,
    value text not null  -- JSON
) without rowid;

create table documents (
    id integer primary key autoincrement,
    identity text not null unique,  -- what makes adding it again an update: its URL, path, or path and record id
    other_url text,  -- saves storing the identity twice
    url text generated always as (coalesce(other_url, identity)),
    source_id text,
    address integer,  -- its row in addresses, if a crawl fetched it
    via text not null,
    type text not null,
    kind text not null default 'content',  -- or listing, talk or machinery
    title text not null,
    language text not null,
    word_count integer not null,
    score real,
    mark integer,  -- the user's verdict: 1 keep, 0 drop
    added integer not null default 0,  -- the user brought it, so it is kept whatever its score
    passes integer not null default 1,  -- its score reaches the threshold, or it has none
    vouched integer not null default 0,  -- it describes a service that fits the topic, though its text may not show it
    ruling integer,  -- what the keep rules (types/keeping.py) say of its kind and URL: 1 keep, 0 drop, null nothing
    kept integer generated always as (coalesce(mark, added or coalesce(ruling, passes or vouched))),
    options text not null,  -- JSON: how it is read
    finished integer not null default 0,  -- READER_VERSION once it is enriched with keyphrases and a vector; 0 before
    needs_browser integer not null default 0,
    canonical integer,  -- the key of the URL that its canonical link names, if it has one
    exact integer not null,  -- fingerprints of its text
    near blob not null,
    duplicate_of integer references documents on delete set null,
    cluster integer,
    relation text,  -- how its concepts stand to the topic's: broader, on, narrower or related
    sha256 blob not null default x'',  -- of the original
    hash text generated always as (lower(hex(sha256))),
    reservations text not null,  -- JSON
    found_at text not null,
    changed_later_at text,
    checked_later_at text,
    changed_at text generated always as (coalesce(changed_later_at, found_at)),
    checked_at text generated always as (coalesce(checked_later_at, found_at)),
    gone_at text,
    relative_path text  -- of a local file or record: its path within what was added
);
create index documents_by_url on documents (url);
-- Thousands of files may share a name such as index.html.
create index documents_by_source on documents (source_id, exact) where source_id is not null;
create index documents_by_hash on documents (substr(sha256, 1, 4)) where source_id is not null;
create index documents_by_relative_path on documents (relative_path) where relative_path is not null;
create index documents_by_address on documents (address) where address is not null;
create index documents_by_canonical on documents (canonical) where canonical is not null;
create index documents_by_original on documents (duplicate_of) where duplicate_of is not null;
create index documents_unfinished on documents (id) where kept and not finished;

-- The bulky part of a document stands apart, so that counting and filtering stay quick.
create table packed_bodies (
    document integer primary key references documents on delete cascade,
    links blob not null,  -- URLs, one a line, deflated; empty if there are none
    packed blob not null default x''  -- the columns of `bodies`, compressed together: see store/packing.py
);

-- Each column that a query reads is unpacked on its own. keywords and metadata are JSON.
create view bodies as select
    document,
    cast(body_part(packed, 0) as text) as description,
    cast(body_part(packed, 1) as text) as keywords,
    cast(body_part(packed, 2) as text) as metadata,
    cast(body_part(packed, 3) as text) as text,
    cast(body_part(packed, 4) as text) as markdown
from packed_bodies;

create table vectors (
    document integer primary key references documents on delete cascade,
    vector blob not null  -- int8, by the transformer of the model in settings
);

create table archives (
    number integer primary key autoincrement,
    length integer not null  -- bytes past this were never committed
);

create table versions (
    document integer not null references documents on delete cascade,
    number integer not null,  -- from 1; the highest is the current one
    fetched_at text not null,
    archive integer not null references archives,
    offset integer not null,
    length integer not null,
    digest text not null,  -- of the packed record: XXH3, 64 bits
    part integer,  -- its place from 0, if the record is a bundle of short ones: see store/warc.py
    lost integer not null default 0,  -- a check found the record missing or garbled
    text text,  -- set once a newer version has replaced it in bodies
    primary key (document, number)
);

-- Each document's latest change, its removal included. Whatever is derived follows this log.
create table changes (
    position integer primary key autoincrement,
    document integer not null unique,
    at integer not null default 0  -- milliseconds since 1970; later than that of any entry before it
);

create table assignments (
    document integer not null references documents on delete cascade,
    rank integer not null,  -- from 0, best first
    concept text not null,
    label text not null,
    confidence real not null,
    words text not null,  -- JSON
    primary key (document, rank)
) without rowid;

create table annotations (
    id integer primary key,
    document integer not null references documents on delete cascade,
    kind text not null check (kind in ('tag', 'note', 'attribute', 'rejected')),
    name text not null default '',  -- of an attribute, given or rejected
    value text not null,
    written_at text not null,
    unique (document, kind, name, value)
);
