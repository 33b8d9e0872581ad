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
    body blob not null,  -- deflated
    location text  -- where the URL redirected
);
create index service_files_by_address on service_files (address);

create table service_vectors (
    key integer primary key,  -- the hash of a name, a phrase or a description
    vector blob not null  -- float16
);
