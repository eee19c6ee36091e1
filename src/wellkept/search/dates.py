"""Finds the periods that a text names: dates in English, ISO and CJK form, and English phrases such as "last week"."""

import calendar
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from functools import lru_cache
from typing import NamedTuple

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_COUNTS = {"a": 1, "an": 1, "couple": 2, "few": 3, "several": 4} | {name: n for n, name in enumerate(_NUMBERS, 1)}
_NEAR_DAYS = {"day before yesterday": -2, "yesterday": -1, "last night": -1, "tomorrow": 1, "day after tomorrow": 2}
_STEPS = {"last": -1, "past": -1, "previous": -1, "this": 0, "on": 0, "next": 1, "coming": 1}
_PARTS_OF_MONTH = {
    **dict.fromkeys(("early", "beginning", "start", "first week", "first weekend"), (1, 10)),
    **dict.fromkeys(("mid", "middle", "second week", "third week"), (8, 22)),
    **dict.fromkeys(("late", "end", "last week", "last weekend"), (21, 31)),
}
_YEARS_BACK = 8

_MONTH = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?"
    "|nov(?:ember)?|dec(?:ember)?"
)
_YEAR = r"(?:19|20)\d\d"
_UNIT = "day|weekend|week|month|year"
_COUNT = rf"\d{{1,3}}|{'|'.join(_COUNTS)}"
_PHRASE = re.compile(
    rf"""(?<![a-z0-9])(?:
      (?P<iso_year>{_YEAR})[-/年](?P<iso_month>\d\d?)(?:[-/月](?P<iso_day>\d\d?))?(?!\d)
    | (?:(?P<cue>in|during|since|last|this|next)\ |(?P<part>{"|".join(map(re.escape, _PARTS_OF_MONTH))})[ -](?:of\ )?)?
      (?:(?P<day_first>\d\d?)(?:st|nd|rd|th|\.)?\ ?(?:of\ )?)?(?P<month>{_MONTH})(?![a-z])\.?
      (?:\ (?P<day_last>\d\d?)(?:st|nd|rd|th)?\b)?(?:,?\ ?(?:of\ )?(?P<year>{_YEAR})\b)?
    | (?:in|during|of|since|spring|summer|autumn|fall|winter)\ (?P<lone_year>{_YEAR})(?![-/\d])
    | (?P<near>{"|".join(map(re.escape, _NEAR_DAYS))}|today|tonight|this\ (?:morning|afternoon|evening))\b
    | (?P<count>{_COUNT})\ (?:of\ )?(?P<counted>{_UNIT})s?\ (?:ago|back)\b
    | (?:last|past)\ (?P<span>{_COUNT})\ (?:of\ )?(?P<spanned>{_UNIT})s\b
    | (?P<step>{"|".join(_STEPS)})\ (?P<unit>{_UNIT}|{"|".join(_WEEKDAYS)})\b
    )""",
    re.VERBOSE | re.ASCII,
)
# Most texts name no date, and this is far quicker than the grammar.
_HINT = re.compile(rf"{_YEAR}|day|night|week|month|year|tomorrow|morning|noon|evening|\b(?:{_MONTH})\b", re.ASCII)


class Period(NamedTuple):
    first: date
    last: date

    @property
    def days(self) -> int:
        return (self.last - self.first).days + 1


def periods(text: str, today: date, *, relative: bool = True, every_year: bool = False) -> list[Period]:
    """`today` is when the text was said. A date with no year is the nearest one, or that date in each recent year."""
    text = text.lower()
    found: list[Period] = []
    for phrase in _PHRASE.finditer(text) if _HINT.search(text) else ():
        if relative or phrase["iso_year"] or phrase["year"] or phrase["lone_year"]:
            with suppress(ValueError, OverflowError):  # There is no such day.
                found += _resolve(phrase, today, every_year)
    return found


def wording(text: str) -> str:
    """The parts of the text that name periods."""
    return " ".join(phrase[0] for phrase in _PHRASE.finditer(text.lower()))


@lru_cache(maxsize=1_024)
def held_terms(period: Period) -> frozenset[int]:
    """What a passage is indexed under, for a period that it is dated in or mentions: at its own scale and coarser."""
    return frozenset(term for scale in range(_scale(period), 3) for term in _terms(period, scale))


def wanted_terms(period: Period) -> set[int]:
    """What finds those passages. A day also asks for its month, since things are often told some days later."""
    scale = _scale(period)
    return _terms(period, scale) | _terms(period, max(scale, 1))


def exact_terms(period: Period) -> set[int]:
    return _terms(period, _scale(period))


def _scale(period: Period) -> int:
    """Days, months or years."""
    return 0 if period.days <= 15 else 1 if period.days < 365 else 2


def _terms(period: Period, scale: int) -> set[int]:
    step, digits = ((1, 10), (28, 7), (365, 4))[scale]
    days = [*range(period.first.toordinal(), period.last.toordinal(), step)[:20], period.last.toordinal()]
    # No word has a space, so these can't be confused with one.
    return {zlib.crc32(f" {date.fromordinal(day).isoformat()[:digits]}".encode()) for day in days}


def _resolve(phrase: re.Match[str], today: date, every_year: bool) -> Iterator[Period]:
    if phrase["iso_year"]:
        yield _in_month(int(phrase["iso_year"]), int(phrase["iso_month"]), phrase["iso_day"])
    elif phrase["month"]:
        yield from _named_month(phrase, today, every_year)
    elif phrase["lone_year"]:
        yield _shifted(date(int(phrase["lone_year"]), 1, 1), "year", 0)
    elif phrase["near"]:
        yield _shifted(today, "day", _NEAR_DAYS.get(phrase["near"], 0))
    elif phrase["count"]:
        yield _shifted(today, phrase["counted"], -_count(phrase["count"]))
    elif phrase["span"]:
        yield Period(_shifted(today, phrase["spanned"], -_count(phrase["span"])).first, today)
    elif phrase["unit"] in _WEEKDAYS:
        ahead, step = (_WEEKDAYS.index(phrase["unit"]) - today.weekday()) % 7, _STEPS[phrase["step"]]
        # Only its tense would tell which Friday "on Friday" is, so it is both.
        if step <= 0:
            yield _shifted(today, "day", ahead - 7 if ahead or step else 0)
        if step >= 0:
            yield _shifted(today, "day", ahead or 7 * step)
    elif phrase["step"] != "on" and phrase["unit"] != "day":
        yield _shifted(today, phrase["unit"], _STEPS[phrase["step"]])


def _named_month(phrase: re.Match[str], today: date, every_year: bool) -> Iterator[Period]:
    month, day = _MONTHS.index(phrase["month"][:3]) + 1, phrase["day_first"] or phrase["day_last"]
    if phrase["year"]:
        years = [int(phrase["year"])]
    elif not (day or phrase["cue"] or phrase["part"]) or (phrase["cue"], phrase["month"]) == ("this", "may"):
        return  # Alone, "may", "march" and "April" are seldom dates.
    elif phrase["cue"] == "last":
        years = [today.year - (month >= today.month)]
    elif phrase["cue"] == "next":
        years = [today.year + (month <= today.month)]
    elif every_year:
        years = list(range(today.year - _YEARS_BACK, today.year + 2))
    else:
        years = [today.year + round((today.month - month) / 12)]
    for year in years:
        with suppress(ValueError):
            period = _in_month(year, month, day)
            if phrase["part"] and not day:
                first, last = _PARTS_OF_MONTH[phrase["part"]]
                period = Period(date(year, month, first), date(year, month, min(last, period.days)))
            yield period


def _count(text: str) -> int:
    return _COUNTS.get(text) or int(text)


def _in_month(year: int, month: int, day: str | None = None) -> Period:
    first, last = (int(day), int(day)) if day else (1, calendar.monthrange(year, month)[1])
    return Period(date(year, month, first), date(year, month, last))


def _shifted(today: date, unit: str, steps: int) -> Period:
    """The calendar day, week, weekend, month or year that is so many steps from today's."""
    if unit == "year":
        return Period(date(today.year + steps, 1, 1), date(today.year + steps, 12, 31))
    if unit == "month":
        year, month = divmod(today.year * 12 + today.month - 1 + steps, 12)
        return _in_month(year, month + 1)
    if unit == "day":
        return Period(today + timedelta(steps), today + timedelta(steps))
    monday = today + timedelta(7 * steps - today.weekday())
    return Period(monday + timedelta(5 if unit == "weekend" else 0), monday + timedelta(6))
