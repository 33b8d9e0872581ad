-- The tables of format 1, exactly as it made them. `check` salvages a damaged format 1 database into these.
-- One budget. An interrupted run has no stop reason, and the same command takes it up again.
create table runs (
    id integer primary key,
    kind text not null,  -- crawl or refresh
    topic text not null,
    policy text not null,  -- JSON
    seeds text not null,  -- JSON
    first_address integer not null,  -- addresses from this id on were found by this run or a later one
    started_at text not null,
    ended_at text,
    requests integer not null default 0,  -- charged before they are sent
    seconds real not null default 0,
    stopped text
);

-- Every address ever seen. The crawl holds the keys in memory, so they need no index here.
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
-- Nearly all addresses of a large crawl are queued. The others are counted without reading those.
create index addresses_settled on addresses (state, reason) where state != 'queued';
create index addresses_by_document on addresses (document) where document is not null;

create table hosts (
    id integer primary key,  -- dense, from 0
    name text not null unique,  -- with the port, unless it is the usual one
    requests integer not null default 0,
    resting_until real not null default 0,  -- the Unix time until which it asked to be left alone
    problem text  -- why its queued addresses wait
);

create table robots (
    origin text primary key,
    body blob not null,
    etag text,
    last_modified text
);

-- How pages of one address pattern have turned out. Only patterns that have wasted a request are here.
create table patterns (
    pattern text primary key,
    useful integer not null,
    useless integer not null
) without rowid;

-- All that the focus was told, in order. Playing it back rebuilds the focus.
create table journal (
    position integer primary key,
    kind text not null check (kind = 'page' or kind = 'links' or kind = 'redirect' or kind = 'miss' or kind = 'mark'),
    address integer,
    value integer,  -- a redirect's target, or a mark
    sight blob,  -- null for a page or links: the topic or the model has changed, and it must be looked at again
    links blob  -- address ids, int32
);
create index journal_by_address on journal (address);
-- Ways to ask a site for its records. A form itself is not stored: its tokens would be stale by the next run.
create table doors (
    id integer primary key,
    name text not null unique,
    kind text not null,  -- form, opensearch or oai-pmh
    address integer not null,  -- the page that shows it, or the file that describes it
    worth real not null default 1,  -- the finds a request that its best query last promised
    problem text  -- why it was given up
);

-- Each request for a page of results that has had its answer.
create table askings (
    id integer primary key,
    door integer not null references doors,
    address integer not null,
    words text not null,
    field text not null,  -- the menu, if a choice was made in one
    value text not null,
    label text not null,
    expected real not null,
    pages integer not null,  -- how many came before it for the same query
    seen integer not null,  -- the results on those
    results integer not null,
    next_url text,  -- the next page, until it has been asked for
    next_body text,
    problem text,
    asked_at text not null
);

create table listings (
    asking integer not null references askings,
    place integer not null,
    address integer not null,
    is_new integer not null,  -- no list had shown it, and it was still to be fetched
    title text not null,
    context text not null,
    primary key (asking, place)
) without rowid;

-- Words of links: how many with each were followed in search of a form, and how many led to one.
create table form_cues (
    word text primary key,
    tried integer not null,
    led integer not null
) without rowid;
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
create table settings (
    name text primary key,
    value text not null  -- JSON
) without rowid;

create table documents (
    id integer primary key autoincrement,
    identity text not null unique,  -- what makes adding it again an update: its address, path, or path and record id
    url text not null,
    source_id text,
    address integer,  -- its row in addresses, if a crawl fetched it
    via text not null,
    type text not null,
    title text not null,
    description text not null,
    language text not null,
    word_count integer not null,
    score real,
    mark integer,  -- the user's verdict: 1 keep, 0 drop
    added integer not null default 0,  -- the user brought it, so it is kept whatever its score
    passes integer not null default 1,  -- its score reaches the threshold, or it has none
    vouched integer not null default 0,  -- it describes a service that fits the topic, though its text may not show it
    kept integer generated always as (coalesce(mark, added or passes or vouched)),
    options text not null,  -- JSON: how it is read
    finished integer not null default 0,  -- the reader's version, once it has keyphrases and a vector; 0 before
    needs_browser integer not null default 0,
    canonical integer,  -- the key of the address that it calls its own
    exact integer not null,  -- fingerprints of its text
    near blob not null,
    duplicate_of integer references documents on delete set null,
    cluster integer,
    relation text,  -- how its concepts stand to the topic's: broader, on, narrower or related
    hash text not null,
    reservations text not null,  -- JSON
    found_at text not null,
    changed_at text not null,
    checked_at text not null,
    gone_at text
);
create index documents_by_url on documents (url);
-- Thousands of files may share a name such as index.html.
create index documents_by_source on documents (source_id, exact) where source_id is not null;
create index documents_by_source_and_title on documents (source_id, title) where source_id is not null;
create index documents_by_address on documents (address) where address is not null;
create index documents_by_canonical on documents (canonical) where canonical is not null;
create index documents_by_original on documents (duplicate_of) where duplicate_of is not null;
create index documents_unfinished on documents (id) where kept and not finished;

-- The bulky part of a document stands apart, so that counting and filtering stay quick.
create table bodies (
    document integer primary key references documents on delete cascade,
    keywords text not null default '[]',  -- JSON
    metadata text not null,  -- JSON
    text text not null,
    markdown text not null,
    links blob not null  -- addresses, one a line, deflated
);

create table vectors (
    document integer primary key references documents on delete cascade,
    vector blob not null  -- float16, by the transformer of the model in settings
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
    lost integer not null default 0,  -- a check found the record missing or garbled
    text text,  -- set once a newer version has replaced it in bodies
    primary key (document, number)
);

-- Each document's latest change, its removal included. Whatever is derived follows this log.
create table changes (
    position integer primary key autoincrement,
    document integer not null unique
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
-- The collection's ontology. Its name and version are the settings ontology_name and ontology_version.
create table concepts (
    position integer primary key,
    iri text not null unique,
    is_property integer not null,
    fields text not null  -- JSON
);

-- Each concept with every concept above it, and with itself.
create table concept_ancestors (
    concept text not null,
    ancestor text not null,
    label text not null,  -- the ancestor's
    primary key (concept, ancestor)
) without rowid;
create index concept_ancestors_by_ancestor on concept_ancestors (ancestor);
-- Training records. They are no documents, and are kept so that the classifier can be fitted again.
create table examples (
    key text primary key,  -- a digest of its title and text
    labels text not null,  -- JSON, as the file gave them
    title text not null,
    text text not null,
    language text not null,
    model text,  -- the one that made the vector
    vector blob  -- float16
);

-- Where users have filed documents. These outrank the classifier, and teach it.
create table corrections (
    document integer not null references documents on delete cascade,
    rank integer not null,
    concept text not null,
    label text not null,
    primary key (document, rank)
) without rowid;

create table clusters (
    number integer primary key,  -- from 1, the largest first
    phrases text not null  -- JSON
);

-- What a job, such as classify or cluster, has learned.
create table fitted (
    job text primary key,
    basis text not null,  -- JSON: what it was learned from
    documents integer not null,  -- how many the collection had then
    arrays blob not null  -- an .npz file, with no pickle
);

-- The version of each document that a job has dealt with.
create table organised (
    document integer not null references documents on delete cascade,
    job text not null,
    hash text not null,
    primary key (document, job)
) without rowid;
-- The catalogue of web services. It is derived from documents, and follows the change log.
create table services (
    id integer primary key autoincrement,
    document integer not null references documents on delete cascade,
    stamp text not null,  -- of the state of the document that was read
    described_at text not null,  -- the fuller description to which it only points
    profile text not null,  -- JSON: what it is matched by
    shape text not null  -- JSON: the description, with its imports resolved
);
create index services_by_document on services (document);

-- The files to which a description refers, whether or not they were to be had.
create table service_imports (
    document integer not null references documents on delete cascade,
    address text not null,
    primary key (document, address)
) without rowid;
create index service_imports_by_address on service_imports (address);

-- Every state of each such file. They are parts of descriptions, and no documents.
create table service_files (
    id integer primary key autoincrement,
    address text not null,
    fetched_at text not null,
    body blob not null  -- deflated
);
create index service_files_by_address on service_files (address);

create table service_vectors (
    key integer primary key,  -- the hash of a name, a phrase or a description
    vector blob not null  -- float16
);
-- One page of a search engine's answer. Its address is the parent of the results.
create table engine_searches (
    id integer primary key,
    engine text not null,  -- as the user names it
    topic text not null,
    query text not null,
    page integer not null,  -- from 0
    seen integer not null,  -- results on this page and those before
    has_more integer not null,
    promise real not null,  -- from 0 to 1: how much of the page was new and near the topic
    results blob not null,  -- the ids of the addresses that it queued, int32
    cosines blob not null,  -- theirs to the topic, float32
    requests integer not null,  -- what it cost, redirects and retries included
    asked_at text not null
);

-- One person's saving of one address.
create table bookmarks (
    key integer not null,  -- of the address
    saver text not null,  -- a digest of the source and the person, since a feed's address may hold a token
    url text not null,
    title text not null,
    note text not null,
    tags text not null,  -- JSON
    folders text not null,  -- JSON
    saved_at text,
    address integer,  -- its row in addresses, once a crawl has seen it
    is_applied integer not null default 0,  -- its tags have gone to the document, where a user may change them
    primary key (key, saver)
);
create index bookmarks_to_apply on bookmarks (address) where address is not null and not is_applied;
