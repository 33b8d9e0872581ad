"""Pages of a made-up web, a fifth of them about birds. Each is the same whenever it is made."""

import random

TOPIC = "birds"

_SUBJECTS = [
    words.split()
    for words in (
        "bird feather nest wing beak owl sparrow heron eagle migration plumage egg songbird gull finch",
        "railway train station track locomotive carriage signal platform timetable tunnel freight",
        "bank loan interest market share price inflation budget tax profit trade investor",
        "recipe oven flour butter soup sauce bread kitchen pepper dinner onion pastry",
        "court judge law statute appeal verdict lawyer contract evidence jury trial",
    )
]
_COMMON = [
    "the", "a", "of", "in", "and", "is", "was", "with", "for", "many", "some", "often", "early", "large", "small",
    "known", "found", "near", "used", "between",
]  # fmt: skip
_RARE = ["".join(random.Random(n).choices("aeioubcdlmnprst", k=7)) for n in range(20_000)]


def page(number, link_to, universe, links=25):
    """`link_to` gives the address of a page by its number, which is below `universe`."""
    chance, own = random.Random(number), _SUBJECTS[number % 5]

    def sentence():
        words = chance.choices(_COMMON, k=7) + chance.choices(own, k=4) + chance.choices(_RARE, k=1)
        return " ".join(chance.sample(words, len(words))).capitalize() + "."

    targets = [chance.randrange(universe) for _ in range(links)]
    items = "".join(f'<li><a href="{link_to(t)}">{" ".join(chance.sample(_SUBJECTS[t % 5], 2))}</a>' for t in targets)
    text = "".join(f"<p>{' '.join(sentence() for _ in range(5))}</p>" for _ in range(6))
    title = " ".join([*chance.sample(own, 3), chance.choice(_RARE)])
    return f'<!doctype html><html lang="en"><title>{title}</title><main><h1>{title}</h1>{text}<ul>{items}</ul></main>'
