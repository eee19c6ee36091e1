from datetime import date

import pytest

from wellkept.search.dates import periods

SUNDAY = date(2024, 3, 10)


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("yesterday", "2024-03-09", "2024-03-09"),
        ("the day before yesterday", "2024-03-08", "2024-03-08"),
        ("last night", "2024-03-09", "2024-03-09"),
        ("three days ago", "2024-03-07", "2024-03-07"),
        ("last Friday", "2024-03-08", "2024-03-08"),
        ("last Sunday", "2024-03-03", "2024-03-03"),
        ("next Sunday", "2024-03-17", "2024-03-17"),
        ("last week", "2024-02-26", "2024-03-03"),
        ("last month", "2024-02-01", "2024-02-29"),
        ("the past 3 days", "2024-03-07", "2024-03-10"),
        ("a couple of years ago", "2022-01-01", "2022-12-31"),
        ("on 8th of May, 2023", "2023-05-08", "2023-05-08"),
        ("Sept. 3 2021", "2021-09-03", "2021-09-03"),
        ("in December", "2023-12-01", "2023-12-31"),
        ("October 2022", "2022-10-01", "2022-10-31"),
        ("the last week of June 2023", "2023-06-21", "2023-06-30"),
        ("2023-11-05T10:00", "2023-11-05", "2023-11-05"),
        ("我们在2023年5月8日见面", "2023-05-08", "2023-05-08"),
    ],
)
def test_a_phrase_names_a_period(text, first, last):
    assert periods(text, SUNDAY) == [(date.fromisoformat(first), date.fromisoformat(last))]


@pytest.mark.parametrize(
    "text", ["we may march", "April said so", "this may work", "2023-13-45", "order 2023", "a day"]
)
def test_other_words_name_none(text):
    assert periods(text, SUNDAY) == []
