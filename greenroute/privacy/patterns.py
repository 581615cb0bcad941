"""What a secret looks like. Patterns are RE2, so that no text can make one backtrack."""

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

from greenroute.privacy import cards, passwords, values


class Rule(Struct, frozen=True):
    kind: str
    # The secret is the group named "value", or else the whole match.
    pattern: str
    confirm: values.Confirm | None = None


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
    r"(?:ya29\.|hvs\.|GOCSPX-|xox[abeprs]-|(?:xapp|xai|pplx|tvly|nvapi)-|dckr_pat_)[\w-]{20,}",
    r"(?:gh[opsur]|github_pat|hf|gsk|npm|whsec|shpat|dop_v1|r8|ntn|lin_api|sbp)_\w{30,}",
    r"(?:dapi|SK)[0-9a-f]{32}",  # Databricks, Twilio
    r"discord(?:app)?\.com/api/webhooks/\d+/[\w-]{20,}",
    r"eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}",  # a signed JSON Web Token
    r"AGE-SECRET-KEY-1\w{50,}",
]

# "\D" keeps 1Password out.
_PASSWORD = (
    r"(?:(?:^|\D)pass? ?(?:wo?rd|phrase|code)|passwd|pwd|\bpw|[_.]pass|(?-i:[a-z]Pass)|\bpsk"
    r"|wi-?fi key|passwort|kennwort|contraseña|mot de passe|senha|wachtwoord"
    r"|пароль|密码|パスワード)"
)
_CREDENTIAL = (
    r"(?:(?:api|access|secret|private|auth|signing|encryption|licen[cs]e|master)[ _-]?key"
    r"|secret|token|credentials?)"
)
_SPACE = r"[\s\x{a0}]+"
# "for the router", "to my bank account", "(staging)", and the rest of PASSWORD_PROD
_OF_WHAT = (
    r"(?: (?:for|to|on|of|at)(?: [\w@.'’-]+){1,5}?| \([\w ]+\)"
    r"|_(?:prod|dev|test|staging|base|admin|old|new|\d))?"
)
_IS = (
    rf"(?:['’]s|{_SPACE}(?:is|was|ist|es|est|é|should be|will be))"
    r"(?: (?:now|still|just|currently|actually|literally|probably|set to|(?:something )?like))?"
    rf"(?::|\.\.\.|…)?{_SPACE}"
)
# A quote may be escaped, as in JSON inside a tool result. Code may name a type first.
_ASSIGN = (
    r"""(?:\\?["'`]|[\]*])*(?:: ?str(?:ing)? )?[ \t]*"""
    r"(?:=>|:=|->|[:=：是は]| [-–—])\**[ \t]*"
)
# The value in markup, a call, a table, or on the next line.
_BESIDE = r"""(?:>|["'], ?|["'] value=| +\| +|["']?:?[ \t\r]*\n\s*(?:value: )?)"""
_QUOTED = r"""\\?"[^"\n]+"|'[^'\n]+'|`[^`\n]+`|“[^”\n]+”|‘[^’\n]+’"""
_VALUE = rf"""(?P<value>{_QUOTED}|[^\s\x00"]+)"""
_ENCLOSED_VALUE = rf"""(?P<value>{_QUOTED}|[^\s\x00"<]+)"""
# A pattern that opened with quotes would have to track every quote in every text.
_WORD = r"(?P<value>[^\s\x00]+)"
_DIGIT_GAP = r"(?:[ \x{a0}\x{2009}\x{202f}.–-]{0,2}| - )"

RULES = (
    Rule(
        "private key",
        r"BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?[-–—\r\n]"
        r"(?s:.*?)(?:END [A-Z0-9 ]*PRIVATE KEY|\x00|\z)"
        r"|PuTTY-User-Key-File-\d(?s:.*?)(?:Private-MAC: \w+|\x00|\z)"
        # "-----BEGIN" in base64, as Kubernetes keeps keys.
        r"|key(?:-data)?: LS0tLS1CRUdJTi[\w+/=]+",
    ),
    Rule("private key", r"(?i)(?:private|secret)[ _]?key\W+(?:is\W+)?(?P<value>0x[0-9a-f]{64})"),
    Rule(
        "private key",
        r"(?i)(?:(?:seed|recovery) (?:phrase|words)|mnemonic)(?: is| are|:| ?=)[\s:\x22']+"
        r"(?P<value>(?:[a-z]{3,8}\s){11,}[a-z]{3,8})",
    ),
    Rule(
        "credential",
        rf"(?:\b|_|\\[nt])(?P<value>(?:{'|'.join(_VENDOR_TOKENS + _OTHER_TOKENS)})[\w-]*)",
        values.issued_token,
    ),
    Rule(
        "credential",
        rf"(?i){_CREDENTIAL}(?:{_OF_WHAT}(?:{_IS}|{_ASSIGN})| ){_VALUE}",
        values.assigned_credential,
    ),
    Rule(
        "credential",
        rf"(?i)(?:(?:\b|_)(?:key|appid|auth|authorization)(?:{_IS}|{_ASSIGN})|{_CREDENTIAL}{_BESIDE})"
        + _ENCLOSED_VALUE,
        values.random_key,
    ),
    Rule(
        "credential",
        r"(?i)\b(?:bearer|authorization\W+basic) (?P<value>[\w.~+/=-]{12,})",
        values.issued_token,
    ),
    Rule("password", r"://[^\s:/@]*:(?P<value>[^\s/]+)@\w", values.filled_in),
    Rule("password", rf"(?i){_PASSWORD}{_OF_WHAT}{_ASSIGN}{_VALUE}", passwords.assigned),
    Rule("password", rf"(?i){_PASSWORD}{_OF_WHAT}{_IS}{_VALUE}", passwords.stated),
    Rule(
        "password",
        rf"(?i)(?:{_PASSWORD}|identified by)(?: to| as| from|,)?[ \t]+\(?{_VALUE}",
        passwords.mentioned,
    ),
    Rule("password", rf"(?i){_PASSWORD}{_BESIDE}{_ENCLOSED_VALUE}", passwords.cryptic),
    Rule("password", rf"(?i){_PASSWORD}\((?P<value>{_QUOTED})", passwords.cryptic),
    # "the password that I use for my bank is ...", "username and password are ann / ..."
    Rule(
        "password",
        rf"(?i){_PASSWORD}s?(?:,? (?:for|to|of|on|i|we|that|which)(?: [\w@'’,-]+){{1,8}}?)?"
        rf" (?:is|was|are):? (?:\w+ ?/ ?)?{_VALUE}",
        passwords.cryptic,
    ),
    Rule(
        "password", rf"(?i){_WORD} (?:is|as) (?:my|our|the)(?: \w+)? password", passwords.mentioned
    ),
    Rule(
        "password",
        rf"(?i){_WORD} (?:is |as )?an? \w+ password(?:[^\w ]| ?\z| to| for| or)",
        passwords.cryptic,
    ),
    # The whole of the turn after one that asks for it.
    Rule("password", rf"(?i)password[?:.]\s*\x00\n{_WORD}\s*(?:\x00|\z)", passwords.cryptic),
    # Shorthand, and the user and password as a pair: "pass: ...", "login: ann / ...", "curl -u".
    Rule(
        "password",
        rf"(?i)(?:\bpass(?:{_IS}|{_ASSIGN})"
        r"|\b(?:login|creds|credentials)(?: is| are|:) [\w@.]+ ?[/:] ?"
        r"| (?:-u|--user) [\w@.]+:|\bmysql\b.* -p|\bsshpass -p ?"
        rf"|\bauth=\(['\x22]\w+['\x22], ?){_VALUE}",
        passwords.cryptic,
    ),
    Rule(
        "password",
        rf"(?i)\bpin(?: code| number)?{_OF_WHAT}(?:{_IS}|{_ASSIGN}| to | )"
        r"""["']?(?P<value>\d{4,8})(?:[^\w-]|\z)""",
        passwords.pin,
    ),
    Rule(
        "payment card number",
        rf"(?:\b|_|\\[nt]|(?i:card))(?P<value>\d{{4}}(?:{_DIGIT_GAP}\d){{9,}})\b",
        cards.card_numbers,
    ),
)
