"""Guards found and F1 on a small manual, in which every page uses one of the topic's two words."""

import random

CHAPTERS = {
    "Queries": "select join filter sort group subquery rows columns",
    "Tables": "create alter column constraint default schema partition key",
    "Users": "role password privilege grant revoke login owner group",
    "Backups": "dump restore archive file snapshot compress copy recover",
    "Types": "integer text date array boolean numeric cast range",
    "Replication": "standby primary replica failover streaming replication slot lag",
    "Tuning": "memory cache planner cost vacuum statistics buffer index",
}


def manual():
    chance, routes = random.Random(7), {}

    def links(names):
        return "".join(f'<li><a href="{path}">{name}</a>' for path, name in names.items())

    def html(title, body, up="/"):
        return (
            f'<!doctype html><title>{title}</title><nav><a href="{up}">Up</a></nav><main><h1>{title}</h1>{body}</main>'
        )

    for c, (chapter, vocabulary) in enumerate(CHAPTERS.items()):
        words = vocabulary.split()
        sections = {f"/s{c}{n}": f"Database {word}" for n, word in enumerate(words[:6])}
        routes[f"/c{c}"] = html(chapter, f"<ul>{links(sections)}</ul>")
        for path, title in sections.items():
            sentences = (
                "The database can use the {} with a {} for each {}.".format(*chance.sample(words, 3)) for _ in range(12)
            )
            routes[path] = html(title, f"<p>{' '.join(sentences)}</p>", f"/c{c}")
    return routes | {
        "/": html("Database manual", f"<ul>{links({f'/c{c}': name for c, name in enumerate(CHAPTERS)})}</ul>")
    }


def crawl(cli, site, topic):
    cli("crawl", topic, "--seed", site.url("/"), "--max-pages", 16, "--delay", 0, "--workers", 1)
    fetched, kept = ({document["url"] for document in cli("export", *flags).json} for flags in (["--all"], []))
    return fetched, kept


def test_a_crawl_finds_and_keeps_the_chapter_that_the_rare_word_names(cli, serve):
    site = serve(manual())
    wanted = {site.url(f"/s5{n}") for n in range(6)}
    fetched, kept = crawl(cli, site, "I am looking for pages on database replication, not backups")
    assert len(fetched & wanted) / len(wanted) >= 0.8
    assert 2 * len(kept & wanted) / (len(kept) + len(fetched & wanted)) >= 0.85


def test_nothing_is_kept_where_nothing_fits(cli, serve):
    fetched, kept = crawl(cli, serve(manual()), "medieval cathedrals")
    assert len(fetched) > 10
    assert not kept
