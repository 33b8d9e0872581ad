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
