-- Each document as the last digest left it. One that came later and has never been kept has no row.
create table watched (
    document integer primary key references documents on delete cascade,
    version integer not null,
    standing text not null  -- kept, dropped or gone
);

create table digests (
    id integer primary key autoincrement,
    uuid text not null,
    started_at text not null,
    ended_at text not null,
    requests integer not null,
    unreadable text not null,  -- JSON
    has_new_outage integer not null
);

create table news (
    digest integer not null references digests on delete cascade,
    document integer not null references documents on delete cascade,
    section text not null,  -- new, changed, gone, off_topic or matches
    query text,  -- of the alert that it matches
    details text not null  -- JSON: the other fields of `News`
);
create index news_by_digest on news (digest);
create index news_by_document on news (document);

-- A channel goes by a name such as "webhook". Its address is never stored.
create table deliveries (
    digest integer not null references digests on delete cascade,
    channel text not null,
    failures integer not null default 0,
    problem text,
    sent_at text,
    primary key (digest, channel)
);

create table alerts (
    id integer primary key autoincrement,
    query text not null unique,
    created_at text not null
);

-- The documents that an alert has reported, or that matched when it was made.
create table alert_matches (
    document integer not null references documents on delete cascade,
    alert integer not null references alerts on delete cascade,
    primary key (document, alert)
) without rowid;
