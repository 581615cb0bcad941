"""What a secret looks like. Patterns are RE2, so that no text can make one backtrack."""

from collections.abc import Callable, Iterable

from detect_secrets.plugins import (
    aws,
    azure_storage_key,
    discord,
    github_token,
    gitlab_token,
    mailchimp,
    pypi_token,
    sendgrid,
    slack,
    square_oauth,
    telegram_token,
)
from msgspec import Struct

from greenroute.privacy import cards, values

# Given the text before a match and the matched value, yields the secrets in it as (start, end).
Confirm = Callable[[str, str], Iterable[tuple[int, int]]]


class Rule(Struct, frozen=True):
    kind: str
    # The secret is the group named "value", or else the whole match.
    pattern: str
    confirm: Confirm | None = None


def _whole(test: Callable[[str], bool]) -> Confirm:
    return lambda _before, value: [(0, len(value))] if test(value) else []


# The detectors whose patterns are specific enough for prose. RE2 has no look-ahead; without it
# a pattern only matches more.
_VENDOR_TOKENS = [
    pattern.pattern.removesuffix(r"(?!\w)").replace("{50,1024}", "{50,}")
    for detector in (
        aws.AWSKeyDetector,
        azure_storage_key.AzureStorageKeyDetector,
        discord.DiscordBotTokenDetector,
        github_token.GitHubTokenDetector,
        gitlab_token.GitLabTokenDetector,
        mailchimp.MailchimpDetector,
        pypi_token.PypiTokenDetector,
        sendgrid.SendGridDetector,
        slack.SlackDetector,
        square_oauth.SquareOAuthDetector,
        telegram_token.TelegramBotTokenDetector,
    )
    for pattern in detector().denylist
]
# Formats that detect-secrets lacks, or matches only in part.
_OTHER_TOKENS = [
    r"sk-[\w-]{20,}",  # OpenAI, Anthropic, OpenRouter
    r"[rs]k_(?:live|test)_\w{16,}",  # Stripe
    r"AIza[\w-]{30,}",  # Google
    r"(?:ya29\.|GOCSPX-|xox[abeprs]-|xapp-)[\w-]{20,}",
    r"(?:gh[opsur]|github_pat|hf|gsk|npm|whsec|shpat|dop_v1)_\w{30,}",
    r"eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}",  # a signed JSON Web Token
    r"AGE-SECRET-KEY-1\w{50,}",
]

_PASSWORD = (
    r"(?:pass ?(?:word|phrase|code)|passwd|pwd|\bpw|[_.]pass|\bpin(?: code| number)?"
    r"|passwort|kennwort|contraseña|mot de passe|senha|wachtwoord|пароль|密码|パスワード)"
)
_CREDENTIAL = (
    r"(?:(?:api|access|secret|private|auth|signing|encryption|licen[cs]e|master)[ _-]?key"
    r"|secret|token|credentials?)"
)
# "for the router", "to my bank account"
_OF_WHAT = r"(?: (?:for|to|on|of|at)(?: [\w@.'’-]+){1,5}?)?"
_IS = r"(?:['’]s| (?:is|was|ist|es|est|é|should be|will be))(?: now| still| just| set to)?:?\s+"
# A quote may be escaped, as in JSON inside a tool result.
_ASSIGN = r"""(?:\\?["'`]|[\]*])*[ \t]*(?:=>|:=|[:=：是は]| -)\**[ \t]*"""
_VALUE = r"""(?P<value>\\?"[^"\n]+"|'[^'\n]+'|`[^`\n]+`|“[^”\n]+”|[^\s\x00]+)"""

RULES = (
    Rule(
        "private key",
        r"BEGIN [A-Z0-9 ]*PRIVATE KEY(?s:.*?)(?:END [A-Z0-9 ]*PRIVATE KEY|\x00|\z)"
        r"|PuTTY-User-Key-File-\d(?s:.*?)(?:Private-MAC: \w+|\x00|\z)",
    ),
    Rule(
        "credential",
        rf"(?:\b|\\[nt])(?P<value>(?:{'|'.join(_VENDOR_TOKENS + _OTHER_TOKENS)})[\w-]*)",
        _whole(values.looks_issued),
    ),
    Rule(
        "credential",
        rf"(?i){_CREDENTIAL}(?:{_OF_WHAT}{_IS}|{_ASSIGN}| ){_VALUE}",
        values.assigned_credential,
    ),
    Rule(
        "credential",
        r"(?i)\b(?:bearer|authorization:? basic) (?P<value>[\w.~+/=-]{12,})",
        _whole(values.looks_issued),
    ),
    Rule("password", r"://[^\s:/@]*:(?P<value>[^\s/]+)@\w", _whole(values.is_filled_in)),
    Rule("password", rf"(?i){_PASSWORD}{_OF_WHAT}{_ASSIGN}{_VALUE}", values.assigned_password),
    Rule("password", rf"(?i){_PASSWORD}{_OF_WHAT}{_IS}{_VALUE}", values.stated_password),
    Rule(
        "password",
        rf"(?i)(?:{_PASSWORD}|identified by)(?: to| as|,|:\s*\n)?\s+{_VALUE}",
        values.mentioned_password,
    ),
    Rule(
        "password",
        rf"(?i){_VALUE} (?:is|as) (?:my|our|the)(?: \w+)? password",
        values.mentioned_password,
    ),
    Rule("payment card number", r"\b\d{4}(?:[ \x{a0}.-]{0,2}\d){9,}\b", cards.card_numbers),
)
