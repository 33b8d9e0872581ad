-- Replies that were taken for block pages by comparison. One that lasts is believed in the end.
create table block_pages (
    key integer primary key,  -- a hash of the site and the text
    first_seen text not null,
    last_seen text not null
);

-- The pages from the web as the latest refresh found them, for its report.
create table refresh_pages (
    document integer primary key references documents on delete cascade,
    was_kept integer not null,
    is_due integer not null default 0,  -- the refresh meant to ask for it
    failure text  -- unless its row in addresses has the reason
);
