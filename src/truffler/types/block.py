"""The kinds of block page: what a site serves in place of the page that was asked for.

Each is the reason of a passing failure. It stores nothing, and the next run asks again.
"""

from truffler.types.outcome import Failed

BOT_CHECK = "bot check"
LOGIN = "login"
CONSENT = "consent wall"
MAINTENANCE = "maintenance page"
PARKED = "parked domain"
PLACEHOLDER = "placeholder page"
"""Any other, told by comparing it with the site's other replies or with the stored page."""
SITE_MISSING = "whole site missing"

_DETAILS = {
    BOT_CHECK: "The site answered with a check for bots, which truffler does not solve. Try later, or ask its owner.",
    LOGIN: "The site asks for a login. If you have one, pass --cookies or --header.",
    CONSENT: "The site asks for consent first. Give it in a browser, and pass its cookies with --cookies.",
    MAINTENANCE: "The site says that it is down for now. Try again later.",
    PARKED: "The domain is parked, suspended or for sale.",
    PLACEHOLDER: "The site served something else in place of the page. Try again later.",
    SITE_MISSING: "The site says of every page that it does not exist. Try again later.",
}
BLOCK_REASONS = tuple(_DETAILS)


def blocked(reason: str, detail: str = "", status: int | None = None) -> Failed:
    """The failure for a block page. It is not `transient`, since another try within seconds would meet the same."""
    return Failed(reason, detail or _DETAILS[reason], status)
