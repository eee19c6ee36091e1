"""CSV, with whichever separator the spreadsheet used."""

import csv
import io
import re
from collections import Counter
from itertools import islice

from wellkept.sources.files import plain_text
from wellkept.sources.readers import layout
from wellkept.types.documents import Extracted
from wellkept.types.limits import Limits

_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)
_SAMPLE_ROWS = 200


def read(data: bytes, limits: Limits) -> Extracted:
    text = plain_text(data)
    csv.field_size_limit(len(text) + 1)
    if hint := _EXCEL_HINT.match(text):
        text, separator = text[hint.end() :], hint.group(1)
    else:
        # On a tie the first wins, since commas also occur inside values.
        separator = max("\t;|,", key=lambda each: _rows_alike(text, each))
    rows = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    tables = layout.Tables(limits)
    return Extracted(layout.clean(tables.render(rows)), "csv", notices=tables.notices)


def _rows_alike(text: str, separator: str) -> int:
    """How many of the first rows this separator cuts into the same number of cells."""
    rows = islice(csv.reader(io.StringIO(text[:1_000_000]), delimiter=separator, skipinitialspace=True), _SAMPLE_ROWS)
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)
