"""Finds passwords, keys and tokens. Every pattern runs in linear time."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from wellkept.types.errors import SecretFound

_PLACEHOLDER = re.compile(
    r"^[<{\[%(*•]|^\$(?:[{(]|(?-i:[A-Z_][A-Z\d_]*)$|[a-z_:]+$|\d$)"
    r"|\.\.\.|…|xxx|\*\*\*|your[_ -]|[_-]here$|example|placeholder|changeme|redacted"
    r"|^(os|process|env|self|settings|config|secrets|request)[.\[]|^[\w.]+[(\[]|^(https?|op|vault)://|^~?/|^\./"
    r"|^(none|null|nil|true|false|string|str|required|optional|password|secret|token|unknown|n/a)$",
    re.IGNORECASE,
)
_NOT_A_SECRET = re.compile(
    r"\d+[- ]?(char\w*|digits?|days?|bits?|hours?|factor)\b.*|\d{4}-\d\d-\d\d.*"
    r"|(sha|aes|argon|pbkdf|base)-?\d\w*(-[a-z]+)?"
    r"|1password|[\w.+-]+@[\w-]+\.[a-z.]+|[A-Z]+(_[A-Z0-9]+)+"
    r"|v\d+(\.\d+)+|\d\d?[/.]\d\d?[/.]\d{2,4}|\d\d?/\d{4}|[2m]fa-[a-z]+|[a-z-]+-(by|the|of|to|and|in|on)-[a-z-]+"
)
# What people say of a password, or where they keep it.
_DESCRIPTION = re.compile(
    r"[a-z-]*(ed|ive|ly|ing|ble|al|ic|ory|ent|less|wide|free|time|use|service|secure|strong|secret|written|hidden|set)"
    r"|[a-z-]*(vault|manager|keychain|keeper|bitwarden|lastpass|keepass(xc)?|dashlane|policy|rules|field|page|bcrypt)"
    r"|[a-z-]*(ous|ful|ant|ary|ate|ete|ect|ique|where|body|one|thing|ion|ity|ness|ward|ish|ten|ken|own)"
    r"|(month|week|mon|tues|wednes|thurs|fri|satur|sun|yester)days?|tomorrow|january|february|[a-z]+ber|rotation|standard"
    r"|[a-z]+(_[a-z]+)+|[a-z_]+(\.[a-z_]+)+|varchar.*|secretstr"
)
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)


def _is_real(value: str) -> bool:
    return not _PLACEHOLDER.search(value)


def _is_unlike_a_word(value: str) -> bool:
    """After a colon or "is", ordinary words are prose: "password: see the vault"."""
    if (
        not _is_real(value)
        or len(value) < 6
        or _NOT_A_SECRET.fullmatch(value)
        or _NOT_A_SECRET.fullmatch(value.lower())
    ):
        return False
    if not value.isascii() and not any(character.isdigit() for character in value):
        return False
    return bool(re.search(r"[\d!@#$%^&*+=]|[a-z][A-Z].*[a-z][A-Z]|\w-\w+-\w+-\w", value))


def _is_long_and_no_number(value: str) -> bool:
    return len(value) >= (12 if value.isdigit() else 8) and _is_real(value)


def _is_no_description(value: str) -> bool:
    """For a word that stands alone after "password:" or "password is", where a plain one may be the password."""
    if value.isdigit():
        return len(value) >= 5
    known = _DESCRIPTION.fullmatch(value.lower()) or _NOT_A_SECRET.fullmatch(value.lower())
    return len(value) >= 8 and value.isascii() and _is_real(value) and not known


def _is_generated(value: str) -> bool:
    """Not words and a year joined by hyphens."""
    return _is_random(value) and not all(part.isalpha() or part.isdigit() for part in re.split("[-_]", value))


def _is_random(value: str) -> bool:
    long = len(value) >= (12 if value.isalnum() else 16)
    return long and _is_unlike_a_word(value) and any(c.isdigit() for c in value) and not value.isdigit()


def _is_random_and_no_uuid(value: str) -> bool:
    return _is_random(value) and not _UUID.fullmatch(value)


def _is_scrambled(value: str) -> bool:
    """For where little else says that this is a secret: letters and digits keep taking turns, as in no name."""
    return _is_random_and_no_uuid(value) and len(re.findall(r"\d[A-Za-z]|[a-z][A-Z]{2}", value)) >= 2


def _is_made_up_password(value: str) -> bool:
    return len(value) >= 8 and _is_unlike_a_word(value) and not value.isdigit() and not re.search("[/:=]", value)


@dataclass(frozen=True)
class _Rule:
    name: str
    hints: tuple[str, ...]
    """Lower-case text of which one must occur. Most texts have none, and skip the pattern."""
    pattern: str
    """The secret is the last group that matched, or else the whole match."""
    check: Callable[[str], bool] = _is_real


_ABROAD = ("contraseña", "mot de passe", "senha", "kennwort", "wachtwoord", "пароль", "密码", "パスワード", "비밀번호")
_PASSWORD = rf"(?:pass(?:word|wd|phrase|code|wort)|(?<![a-z])pwd?|(?<=_)pass|{'|'.join(_ABROAD)})"
_PASSWORD_HINTS = ("pass", "pw", *_ABROAD)
_KEY = r"(?:(?:api|access|secret|private|account|license|signing|encryption)[ _-]?key|secret|(?:access|auth|api|bot|refresh|session|bearer)[ _-]?token|(?<=_)token)"  # noqa: E501
_KEY_HINTS = ("key", "secret", "token")
_VALUE = r"""["'`“‘]?([^\s"'`”’,;]{3,256}?)(?=[.)]{0,2}(?:[\s"'`”’,;]|$))"""
_ASSIGN = r"""["'*]{0,2}[ \t]{0,8}(?:=>?|[:：])\*{0,2}[ \t]{0,8}"""
_IS = (
    r"(?: (?:for|to|of|on|at)(?: [\w.@'’/-]{1,40}){1,5}?)?"
    r"(?: (?:is|was|ist|es|est|è|é|-|–)(?: now| still)?:?|['’]s| (?:set |changed |reset )?to|:) "
)
_IS_ABROAD = r"(?: (?:für|de|del|du|do|da|para|pour|voor)(?: [\w.@'’/-]{1,40}){1,5}?)? (?:ist|lautet|es|est|é|is):? "
_LAST_WORD = r"`?(\w{2,32}(?:-\w{2,32})?)`?(?:\.(?!\S)|\r?$)"
# How the tokens of some services start. Each is followed by at least 24 random characters.
_PREFIXES = (
    "dop_v1_", "doo_v1_", "dor_v1_", "shpat_", "shpca_", "shppa_", "shpss_", "dapi", "hvs.", "hvb.", "gsk_", "xai-",
    "pplx-", "r8_", "lin_api_", "ntn_", "ATATT3", "ATCTT3", "tskey-", "AGE-SECRET-KEY-1", "dckr_pat_", "glrt-", "gldt-",
    "glsa_", "glc_", "sntrys_", "sntryu_", "sbp_", "sb_secret_", "nfp_", "figd_", "PMAK-", "NRAK-", "dp.pt.", "dp.st.",
    "sq0atp-", "sq0csp-", "xkeysib-", "pscale_tkn_", "pscale_pw_", "pcsk_", "lsv2_", "tvly-", "nvapi-", "rubygems_",
)  # fmt: skip
# The option with which each program takes a password. Docker's -p takes ports, which pass.
_OPTIONS = {"mysql": "-p", "mariadb": "-p", "sshpass": "-p ?", "redis-cli": "-a ", "docker login": "-p "}
# Keys that are names, or that are meant to be shown.
_OPEN_KEYS = (
    "public|pub|publishable|host|ssh|gpg|pgp|site|cache|primary|foreign|partition|sort|row|object|s3|idempotency|"
    "dedup|lookup|routing|unique|project|issue"
)

_RULES = (
    _Rule(
        "a private key",
        ("private key",),
        r"-----BEGIN [A-Z ]{0,24}PRIVATE KEY(?: BLOCK)?-----(?:[^-]|-(?!----)){0,16000}(?:-----END [A-Z ]{0,40}-----)?",
        lambda _: True,
    ),
    _Rule("an AWS access key", ("akia", "asia"), r"\b(?:AKIA|ASIA)[0-9A-Z]{16}\b", lambda _: True),
    _Rule("a GitHub token", ("gh", "github_pat_"), r"\b(?:gh[pousr]_[A-Za-z0-9]{30,255}|github_pat_\w{40,255})"),
    _Rule("a GitLab token", ("glpat-",), r"\bglpat-[\w-]{20,255}"),
    _Rule("an API key", ("sk-",), r"(?<![\w-])sk-(?:[a-z0-9]{2,10}-){0,3}[A-Za-z0-9_]{8}[\w-]{12,255}", _is_generated),
    _Rule("a Stripe key", ("k_live_", "k_test_", "whsec_"), r"\b(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,255}"),
    _Rule("a Slack token", ("xox", "xapp-"), r"\b(?:xox[abeprs]|xapp)-[A-Za-z0-9-]{10,255}"),
    _Rule("a Slack webhook", ("hooks.slack.com",), r"hooks\.slack\.com/services/([A-Za-z0-9/]{24,255})"),
    _Rule(
        "a Google key", ("aiza", "gocspx-", "ya29."), r"\b(?:AIza[\w-]{35}|GOCSPX-[\w-]{20,64}|ya29\.[\w-]{30,2048})"
    ),
    _Rule("a SendGrid key", ("sg.",), r"\bSG\.[\w-]{16,64}\.[\w-]{16,128}"),
    _Rule("an access token", ("hf_", "npm_", "pypi-"), r"\b(?:(?:hf|npm)_[A-Za-z0-9]{30,255}|pypi-AgE[\w-]{40,1024})"),
    _Rule(
        "an access token",
        tuple(map(str.lower, _PREFIXES)),
        rf"(?<![\w-])(?:{'|'.join(map(re.escape, _PREFIXES))})[\w=-]{{24,1024}}",
        _is_scrambled,
    ),
    _Rule("a Mailchimp key", ("-us",), r"(?<![\w-])[0-9a-f]{32}-us\d\d?\b"),
    _Rule("a Discord webhook", ("/api/webhooks/",), r"/api/webhooks/\d{17,20}/([\w-]{60,100})"),
    _Rule("a signed URL", ("sig=", "signature="), r"[?&](?:sig|X-(?:Amz|Goog)-Signature)=([\w%+/=]{40,1024})"),
    _Rule(
        "a session cookie",
        ("cookie:",),
        r"(?i)cookie:[^\n]{0,200}?(?:sess(?:ion)?_?(?:id)?|\bsid)=([\w%.:+/=-]{20,2048})",
        _is_random,
    ),
    _Rule("a private key", ("client-key-data",), r"client-key-data: ([A-Za-z0-9+/=]{40,16000})"),
    _Rule("a password", ("auth",), r"""(?:"auth": ?"|\b_auth ?= ?"?)([A-Za-z0-9+/]{16,2048}={0,2})""", _is_scrambled),
    _Rule("a Wellkept token", ("wk_",), r"\bwk_[\w-]{32,255}", _is_random),
    _Rule("a JSON web token", ("eyj",), r"(?<![\w-])eyJ[\w-]{8,2048}\.eyJ[\w-]{8,8192}\.[\w-]{8,2048}", lambda _: True),
    _Rule("a password in a URL", ("://",), r"://[^\s:/@]{0,128}:([^\s/@]{3,256})@"),
    _Rule(
        "an access token",
        ("bearer ", "basic ", "token "),
        r"(?i)(?:\bbearer|authorization: (?:basic|token)) ([\w.~+/=-]{16,2048})",
        _is_random,
    ),
    _Rule("a password", _PASSWORD_HINTS, rf"(?i){_PASSWORD}={_VALUE}"),
    _Rule("a password", _PASSWORD_HINTS, rf"""(?i){_PASSWORD}(?:{_ASSIGN}|{_IS})["'“]([^"'”\n]{{4,256}})["'”]"""),
    _Rule("a password", _PASSWORD_HINTS, rf"(?i){_PASSWORD}(?:{_ASSIGN}|{_IS}| |是|は){_VALUE}", _is_unlike_a_word),
    _Rule(
        "a password", _PASSWORD_HINTS, rf"(?im){_PASSWORD}{_ASSIGN}([\w-]{{5,64}})[ \t\r]{{0,8}}$", _is_no_description
    ),
    _Rule("a password", _PASSWORD_HINTS, rf"(?im){_PASSWORD}{_IS}(?<! to ){_LAST_WORD}", _is_no_description),
    _Rule("a password", ("passwort", *_ABROAD), rf"(?i){_PASSWORD}{_IS_ABROAD}{_VALUE}", _is_unlike_a_word),
    # In bold, in a table, in XML, and on the next line.
    _Rule(
        "a password",
        _PASSWORD_HINTS,
        rf"(?i){_PASSWORD}(?:(?:{_ASSIGN}|{_IS})\*\*| {{0,40}}\| {{0,40}}|>|:\r?\n[ \t]{{0,8}})([^\s*|<]{{6,256}})",
        _is_unlike_a_word,
    ),
    _Rule("a password", ("password",), r"(?i)(?<!\S)(\S{6,64}) as (?:the|my|our|your) password\b", _is_unlike_a_word),
    _Rule("a password", ("curl ",), r"""(?: -u| --user) ['"]?[\w.@-]{1,64}:([^\s'"]{3,256})""", _is_unlike_a_word),
    *(
        _Rule(
            "a password", (program,), rf"{program}[^\n|;&]{{0,120}}? {option}(?![\d.]+:\d){_VALUE}", _is_unlike_a_word
        )
        for program, option in _OPTIONS.items()
    ),
    _Rule(
        "a password",
        ("identified ",),
        r"""(?i)\bidentified (?:with \w{1,40} )?by ['"]([^\s'"]{6,256})['"]""",
        _is_unlike_a_word,
    ),
    _Rule(
        "a password",
        ("login", "credentials", "creds"),
        rf"(?i)\b(?:login|credentials|creds)(?:{_IS}| are )[\w.@-]{{2,64}}(?: / |:){_VALUE}",
        _is_made_up_password,
    ),
    # In India, a "PIN code" of six digits is a postcode.
    _Rule("a PIN", ("pin",), rf"\bPIN(?: code(?! is \d{{6}}|: \d{{6}}))?{_IS}(\d{{4,8}})(?![\w-]| digits|[.,]\d)"),
    _Rule("a key or token", ("--",), rf"(?i)--(?:token|{_KEY})[ =]{_VALUE}", _is_scrambled),
    _Rule(
        "a key or token",
        (" key is ",),
        rf"(?i)\b(?:my|our|your|his|her|their) (?!(?:{_OPEN_KEYS}) )\w{{2,32}} key is {_VALUE}",
        _is_scrambled,
    ),
    _Rule("a Telegram token", (":aa",), r"\b\d{8,12}:AA[\w-]{30,40}"),
    _Rule("a key or token", ("_key",), r"""_KEY ?[=:] ?["']?([A-Za-z0-9+/]{20,512})""", _is_random),
    _Rule("a key or token", _KEY_HINTS, rf"(?i){_KEY}={_VALUE}", _is_long_and_no_number),
    _Rule("a key or token", _KEY_HINTS, rf"(?i){_KEY}(?:{_ASSIGN}|{_IS}){_VALUE}", _is_random),
    _Rule("a token", ("token",), rf"(?i)\btoken(?:{_ASSIGN}|{_IS}){_VALUE}", _is_random_and_no_uuid),
)


def refuse_secrets(text: str, what: str) -> None:
    for name, _, _ in _secrets(text):
        raise SecretFound(
            f"The {what} holds what looks like {name}, so nothing was saved. "
            "Remove it, or say where it is kept instead."
        )


def mask_secrets(text: str) -> tuple[str, list[str]]:
    """The text with each secret replaced, and the types that were found. Offsets stay as they were."""
    pieces, names, done = [], [], 0
    for name, start, end in sorted(_secrets(text), key=lambda found: found[1]):
        if end > done:
            pieces += [text[done:start], "*" * (end - max(start, done))]
            names.append(name)
            done = end
    return "".join([*pieces, text[done:]]), sorted(set(names))


def masked_notice(names: list[str]) -> list[str]:
    return [f"Masked before storing: {', '.join(names)}."] if names else []


def _secrets(text: str) -> Iterator[tuple[str, int, int]]:
    lowered = text.lower()
    for rule in _RULES:
        if any(hint in lowered for hint in rule.hints):
            for found in re.finditer(rule.pattern, text):
                if rule.check(found.group(found.lastindex or 0)):
                    yield rule.name, *found.span(found.lastindex or 0)
