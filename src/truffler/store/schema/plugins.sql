-- What each named field of the policy found in the current version of a document.
create table fields (
    document integer not null references documents on delete cascade,
    name text not null,
    rule text not null,  -- the selector or the question
    found text not null,  -- JSON: its values
    quotation text not null,  -- for a question: the page's words that hold the answer
    model text not null,  -- and who answered it
    primary key (document, name)
) without rowid;

create table verdicts (
    document integer not null references documents on delete cascade,
    judge text not null,  -- the name of a plug-in or of a language model
    wanted text not null,  -- the topic as the model was told it; empty for a plug-in
    score real,  -- null if the plug-in abstained
    reason text not null,
    given_at text not null,
    unique (document, judge, wanted)
);

create table plugin_vectors (
    document integer primary key references documents on delete cascade,
    vector blob not null  -- float16, by the embedder that the collection was last searched with
);
