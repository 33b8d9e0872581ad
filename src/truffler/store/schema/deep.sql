-- Search endpoints (`SearchEndpoint`).
-- A form itself is not stored: its tokens would be stale by the next run.
create table doors (
    id integer primary key,
    name text not null unique,
    kind text not null,  -- form, opensearch or oai-pmh
    address integer not null,  -- the page that shows it, or the file that describes it
    worth real not null default 1,  -- the relevant pages per request that its best query was last expected to bring
    problem text  -- why it was given up
);

-- Queries sent to an endpoint: one row for each page of results that was answered.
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

-- The results on each of those pages.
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
