"""Pins words such as "yesterday" to the day on which they were said."""

import re
from datetime import datetime

from wellkept.search.dates import Period, periods

_TRANSLATIONS = {
    "day before yesterday": "l'altro ieri|anteayer|avant-hier|vorgestern|anteontem|eergisteren|позавчера|前天",
    "day after tomorrow": "dopodomani|pasado mañana|après-demain|übermorgen|overmorgen|послезавтра|后天",
    "yesterday": "ieri|ayer|gestern|ontem|gisteren|wczoraj|вчера|昨天|昨日|어제",
    "today": "oggi|hoy|aujourd'hui|heute|hoje|vandaag|dzisiaj|сегодня|今天|今日|오늘",
    "tomorrow": "domani|demain|amanhã|jutro|завтра|明天|明日|내일",
}
_IN_ENGLISH = {word: english for english, words in _TRANSLATIONS.items() for word in words.split("|")}
_SPACED = "|".join([*_TRANSLATIONS, *(word for word in _IN_ENGLISH if word < "\u3000")])
_UNSPACED = "|".join(word for word in _IN_ENGLISH if word >= "\u3000")
_RELATIVE = re.compile(
    rf"(?:\b(?:{_SPACED}|tonight|\w+ (?:day|week|month|year)s? ago)\b|{_UNSPACED}"
    # "The last Friday of the month" is no particular day.
    r"|(?<!the )(?<!every )\b(?:last|next|this) (?:night|morning|week|month|year|\w+day)\b)"
    r"(?!['’]s| \((?:week of )?\d{4})",
    re.IGNORECASE,
)


def resolve_dates(text: str, said_at: datetime) -> str:
    """The words stay, so that the text keeps its language, and the date follows them in brackets."""

    def pinned(found: re.Match[str]) -> str:
        phrase = found.group()
        meant = periods(_IN_ENGLISH.get(phrase.lower(), phrase), said_at.date())
        return f"{phrase} ({_written(meant[-1])})" if meant else phrase

    return _RELATIVE.sub(pinned, text)


def _written(period: Period) -> str:
    first = period.first.isoformat()
    if period.days > 7:
        return first[:4] if period.days > 31 else first[:7]
    return first if period.days == 1 else f"week of {first}"
