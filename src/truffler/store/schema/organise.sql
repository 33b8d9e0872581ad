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
