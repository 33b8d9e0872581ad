"""Recognises the bot checks of widely used firewalls, by the headers and the markup that they send."""

import re

from truffler.types.outcome import Headers

REFUSALS = frozenset({401, 403, 405, 406, 429, 503})
"""The error statuses with which bot checks are sent."""

_HEADERS = {
    "cf-mitigated": ("challenge",),
    "x-amzn-waf-action": ("challenge", "captcha"),
    "x-vercel-mitigated": ("challenge",),
    "sg-captcha": ("challenge",),
}
# Only what is on the challenge itself. These vendors also put scripts of other names on the pages that they let pass.
_MARKUP = re.compile(
    rb"window\._cf_chl_opt\b| id=[\"']?(?:anubis_challenge|px-captcha|cf-challenge-running|sec-if-cpt)"
    rb"|\bsrc=[\"']?https://\w+\.captcha-delivery\.com/|window\.gokuProps\b"
    rb"|<iframe[^<>]{0,200}_Incapsula_Resource|\bsrc=[\"']?/\.well-known/ddos-guard/js-challenge"
)
# Looking for these first is many times as quick.
_MARKUP_WORDS = (b"_cf_chl_opt", b"challenge", b"captcha", b"sec-if-cpt", b"gokuProps", b"_Incapsula_")
_CAPTCHA_WIDGET = re.compile(rb"\bclass=[\"']?[\w -]{0,80}\b(?:g-recaptcha|h-captcha|cf-turnstile|frc-captcha)\b")


def has_challenge_header(headers: Headers) -> bool:
    return any(value.lower() in _HEADERS.get(name.lower(), ()) for name, value in headers)


def is_challenge(refusal: bytes) -> bool:
    """Whether the body of an error reply is a bot check. There, unlike on a page, any captcha shows it."""
    return has_challenge_markup(refusal) or _CAPTCHA_WIDGET.search(refusal) is not None


def has_challenge_markup(body: bytes) -> bool:
    return any(word in body for word in _MARKUP_WORDS) and _MARKUP.search(body) is not None
