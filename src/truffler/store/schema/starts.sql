-- One page of a search engine's answer. Its URL is the parent of the results.
create table engine_searches (
    id integer primary key,
    engine text not null,  -- as the user names it
    topic text not null,
    query text not null,
    page integer not null,  -- from 0
    seen integer not null,  -- results on this page and those before
    has_more integer not null,
    promise real not null,  -- from 0 to 1: how much of the page was new and near the topic
    results blob not null,  -- the ids of the URLs that it queued, int32
    cosines blob not null,  -- theirs to the topic, float32
    requests integer not null,  -- what it cost, redirects and retries included
    asked_at text not null
);

-- One person's saving of one URL.
create table bookmarks (
    key integer not null,  -- of the URL
    saver text not null,  -- a digest of the source and the person, since a feed's URL may hold a token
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
