"""The broad types of thing that a page can be about. They tell a painter from a painting, and a country from a town.

Each type has phrases by which pages define such things, and words by which topics ask for them.
"""

from typing import NamedTuple


class EntityType(NamedTuple):
    definitions: list[str]
    plurals: list[str]


def _type(definitions: str, plurals: str) -> EntityType:
    return EntityType(definitions.split("; "), plurals.split("; "))


PERSON = 0
ENTITY_TYPES = (
    _type(
        "an English writer; a German scientist; an American politician; a French artist; a king; an actress; "
        "a singer and musician; an athlete; a military officer; a priest; an engineer and businessman; a scholar; "
        "a traveller",
        "people; biographies; writers; scientists; politicians; artists; kings; actors; musicians; players; soldiers; "
        "leaders; engineers; scholars; famous men and women",
    ),
    _type(
        "a country; a republic; an island nation; a landlocked country; a sovereign state", "countries; nations; states"
    ),
    _type(
        "a city; a town; a village; the capital city; a county; a province", "cities; towns; villages; places; regions"
    ),
    _type(
        "a river; a mountain; a lake; an island; a sea; a desert; a national park",
        "rivers; mountains; lakes; islands; seas; parks",
    ),
    _type(
        "a company; an organisation; a club; a university; a political party; an agency; a team",
        "companies; organisations; clubs; universities; parties; institutions; teams",
    ),
    _type(
        "a novel; a film; a book; a song; a painting; a television series; a poem; a play; a video game; an album",
        "books; films; songs; paintings; series; poems; plays; works; texts",
    ),
    _type(
        "a battle; a war; a disaster; a competition; a festival; a revolution; a storm; an election",
        "events; battles; wars; disasters; competitions; festivals; accidents",
    ),
    _type(
        "a species of animal; a bird; a plant; a mammal; a fish; a genus; an insect; a tree",
        "species; animals; plants; organisms; breeds",
    ),
    _type(
        "a chemical; a substance; a metal; a food; a drink; a drug; a material; a mineral",
        "substances; materials; foods; drinks; drugs; chemicals",
    ),
    _type(
        "a machine; a device; a vehicle; a tool; an instrument; a ship; a computer program; a weapon",
        "machines; devices; vehicles; tools; instruments; products; programs",
    ),
    _type("a building; a bridge; a church; a castle; a monument; a road", "buildings; structures; monuments; bridges"),
    _type(
        "a theory; a field of study; a process; a term; a movement; a method; a branch of science; a system; "
        "a concept; a style; an activity; a period; a condition",
        "theories; concepts; methods; movements; styles; processes; systems; activities",
    ),
)
OF_ANY_TYPE = [
    "science",
    "history",
    "geography",
    "art",
    "technology",
    "politics",
    "culture",
    "religion",
    "medicine",
    "sport",
    "economics",
    "literature",
    "nature",
    "transport",
    "law",
    "war",
]
"""A topic like one of these asks for no type in particular."""

# The phrases are encoded in sentences with made-up names, as a page would have them.
PERSON_TEMPLATES = ("Arden (born 1850) was {}.", "John Miller was {}.", "Maria Rossi is {}. She", "Li Wei was {} who")
THING_TEMPLATES = ("Arden is {}.", "The Miller is {}.", "Rossi was {}.", "Wei is {} that")
