"""Keys for learned facts. Two statements share a key only if they differ in a value and not in their subject."""

import re

from wellkept.entries.wording import content_words, with_letters_tied, without_dates
from wellkept.learning import cues
from wellkept.types.ids import digest

_LONGEST = 120
_WHEN = re.compile(
    r"\b(?:(?:mon|tues|wednes|thurs|fri|satur|sun)days?|january|february|march|april|june|july|august|september|october|"
    r"november|december|before|after|(?:lune|marte|mercole|giove|vener)dì|lunes|martes|miércoles|jueves|viernes|"
    r"(?:lun|mar|mercre|jeu|vendre)di|(?:mon|diens|donners|frei)tags?|mittwochs?)\b|(?:周|星期)[一二三四五六日]"
)
# After these words a number is an amount or a time. After a noun it is a name: "Dock 4" is not "Dock 5".
_AMOUNT = re.compile(
    r"\b(?:at|in|is on(?: the)?|is|are|within|by|every|until|now|costs?) [$€£]?\d[\d.,:]*(?: ?[ap]m|k|st|nd|rd|th)?\b"
)
_NAMED_VALUE = re.compile(r"^((?:my|our) .+? (?:is|are))(?: now)? (?:[A-Z]\S*|\S+@\S+)(?: [A-Z\d]\S*)*(?: now)?\W*$")
_NUMBERED = re.compile(r"(\w+) #?(\d+|[A-HJ-Z])\b")
_CHOICE = re.compile(r"^(my (?:favou?rite|preferred) .+? (?:is|are)) ")
_NAME = r"(?-i:[A-Z])[^\W\d]*(?:[ -](?-i:[A-Z])[^\W\d]*)*(?: now| last \w+| yesterday| recently)?\W*$"
_ONE_AT_A_TIME = {
    "home": rf"i(?:'ve|'m| have| am)?(?: now| just| recently)? (?:live in|based in|(?:moved|relocated) to) {_NAME}",
    "employer": rf"i(?: now)? work (?:at|for) {_NAME}",
    "name": r"(?:please )?call me \w+\W*$",
}
_EXCLUSIVE = re.compile(
    r"\b(?:(?:is|are)(?: now)? (?:on|in|due|\w+day)|prefer\w*|préfère|prefi\w+|bevorzuge|only)\b|喜欢"
)
_NO_PART = re.compile(
    rf"{cues.CHANGED.pattern}|{cues.ADDED.pattern}|\b(?:please|remember|really|never|always|from now on)\b"
)


def keys_for(text: str) -> tuple[str, str]:
    """The key of its subject, which a later value takes over, and the key of this very statement."""
    text = with_letters_tied(text)
    form = cues.plain_form(text)
    exact = _slug(form)
    # Capitals tell a name from an ordinary word: "I work at Brennick" has a value, and "I work at night" has none.
    cased = without_dates(" ".join(text.replace("’", "'").split())[-len(form) :])
    if slot := next((name for name, pattern in _ONE_AT_A_TIME.items() if re.match(pattern, cased, re.I)), None):
        return slot, exact
    if named := _CHOICE.match(form) or _NAMED_VALUE.match(cased[:1].lower() + cased[1:]):
        return _slug(named.group(1).lower()), exact
    subject = _AMOUNT.sub(" ", form)
    # Someone prefers one day, but can be away on several.
    if _EXCLUSIVE.search(form):
        subject = _WHEN.sub(" ", subject)
    return (_slug(subject) if len(content_words(subject)) >= 2 else exact), exact


def names_another(new: str, old: str) -> bool:
    """Whether the two speak of different numbered things, whatever else they share."""
    first, second = (
        {noun.lower(): name for noun, name in _NUMBERED.findall(_AMOUNT.sub(" ", text))} for text in (new, old)
    )
    return any(first[noun] != second[noun] for noun in first.keys() & second.keys() if content_words(noun))


def without_asides(form: str) -> str:
    return _NO_PART.sub(" ", form)


def _slug(form: str) -> str:
    found = content_words(without_asides(form))
    slug = "-".join(sorted({word.removesuffix("s") if len(word) > 3 else word for word in found})) or digest(form)[:12]
    return slug if len(slug) <= _LONGEST else f"{slug[: _LONGEST - 13]}-{digest(slug)[:12]}"
