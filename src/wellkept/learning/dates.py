"""Pins words such as "yesterday" to the day on which they were said."""

import re
from datetime import date, datetime, timedelta

_DAYS = {
    -2: "the day before yesterday|l'altro ieri|anteayer|avant-hier|vorgestern|anteontem|eergisteren|позавчера|前天",
    2: "the day after tomorrow|dopodomani|pasado mañana|après-demain|übermorgen|overmorgen|послезавтра|后天",
    -1: "yesterday|last night|ieri|ayer|gestern|ontem|gisteren|wczoraj|вчера|昨天|昨日|어제",
    0: "today|tonight|this morning|oggi|hoy|aujourd'hui|heute|hoje|vandaag|dzisiaj|сегодня|今天|今日|오늘",
    1: "tomorrow|domani|demain|amanhã|jutro|завтра|明天|明日|내일",
}
_OFFSETS = {word: days for days, words in _DAYS.items() for word in words.split("|")}
_WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_COUNTS = ["a", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
_UNIT = "day|week|month|year"
_SPACED = "|".join(word for word in _OFFSETS if word < "\u3000")
_UNSPACED = "|".join(word for word in _OFFSETS if word >= "\u3000")
_RELATIVE = re.compile(
    rf"(?:\b(?P<word>{_SPACED})\b|(?P<unspaced>{_UNSPACED})"
    # "The last Friday of the month" is no particular day.
    rf"|(?<!the )(?<!every )\b(?P<side>last|next|this) (?P<unit>week|month|year|{'|'.join(_WEEKDAYS)})\b"
    rf"|\b(?P<count>\d{{1,3}}|{'|'.join(_COUNTS)}) (?P<units>{_UNIT})s? ago\b)(?!['’]s| \((?:week of )?\d{{4}})",
    re.IGNORECASE,
)


def resolve_dates(text: str, said_at: datetime) -> str:
    """The words stay, so that the text keeps its language, and the date follows them in brackets."""

    def pinned(found: re.Match[str]) -> str:
        try:
            return f"{found.group()} ({_date_of(found, said_at.date())})"
        except (OverflowError, ValueError, KeyError):  # Before the year 1, or a letter that only looks the same.
            return found.group()

    return _RELATIVE.sub(pinned, text)


def _date_of(found: re.Match[str], today: date) -> str:
    parts = {name: value.lower() for name, value in found.groupdict().items() if value}
    if word := parts.get("word") or parts.get("unspaced"):
        return _shifted(today, "day", _OFFSETS[word])
    if count := parts.get("count"):
        return _shifted(today, parts["units"], -(int(count) if count.isdigit() else _COUNTS.index(count) + 1))
    step, unit = {"last": -1, "this": 0, "next": 1}[parts["side"]], parts["unit"]
    if unit not in _WEEKDAYS:
        return _shifted(today, unit, step)
    ahead = _WEEKDAYS.index(unit) - today.weekday()
    return _shifted(today, "day", step * ((step * ahead - 1) % 7 + 1) if step else ahead)


def _shifted(today: date, unit: str, count: int) -> str:
    if unit == "day":
        return str(today + timedelta(days=count))
    if unit == "week":
        return f"week of {today + timedelta(weeks=count, days=-today.weekday())}"
    year, month = divmod(today.year * 12 + today.month - 1 + count * (12 if unit == "year" else 1), 12)
    return f"{year:04}" if unit == "year" else f"{year:04}-{month + 1:02}"
