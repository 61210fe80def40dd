"""Read a column of dates, in any usual spelling, as seconds since 1970 in UTC."""

import math
import re
import warnings
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import Any

import polars as pl
from dateutil import parser

from docsort.common.errors import InputError
from docsort.common.messages import counted, listing, log

_CLOCK = (
    r"(?i)(?<before>^|[\sT,])(?<hour>[01]?\d|2[0-3]):(?<minute>[0-5]\d)"
    r"(?::(?<second>[0-5]\d(?:[.,]\d+)?))?(?:\s*(?<half>[ap])\.?m\b\.?)?"
)
_YEAR_LAST = re.compile(
    r"(?:^|(?<=\s))(\d\d?)(?:[./-] ?| )(\d\d?)(?:[./-] ?| )(\d{4}|\d\d)(?![\d:])"
)
# dateutil knows no comments, and reverses the sign of an offset after "GMT".
_NOISE = re.compile(r"\(.*\)|\[.*\]|(?:GMT|UTC)(?=[+-]\d)|[日일]|^'")
_HOURS = {"UT": 0, "EDT": -4, "EST": -5, "CDT": -5, "CST": -6, "MDT": -6, "MST": -7, "PDT": -7}
_HOURS |= {"PST": -8, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9}
_ZONES = {name: hours * 3600 for name, hours in _HOURS.items()}
_NO_YEAR = datetime(1, 1, 1)  # What a cell lacks is taken from this.
_SPREADSHEET_1970 = 25_569  # Spreadsheets count days from the end of 1899.
_USUAL_YEARS = 10


def as_dates(
    cells: Sequence[Any], places: Sequence[object], where: str, day_first: bool | None
) -> list[float]:
    """A time with no zone counts as UTC, and an empty cell as the earliest date.

    dateutil is slow, so it sees each day once: the times of day are taken out first.
    """
    texts = pl.Series(["" if c is None or c != c else str(c) for c in cells]).str.strip_chars()
    days = texts.str.replace(_CLOCK, "${before}00:00")

    def cell(day: str) -> str:
        index = days.index_of(day) or 0
        return f"{listing([texts[index]])} in row {places[index]}"

    distinct = [day for day in days.unique(maintain_order=True) if day]
    if not distinct:
        raise InputError(f"{where} has no dates. Name another column with --date-column.")
    if day_first is None:
        day_first = _is_day_first(distinct, cell, where)
    seconds = {}
    with warnings.catch_warnings(action="ignore"):  # Of a zone that it does not know.
        for day in distinct:
            try:
                seconds[day] = _parse(day, day_first)
            except (ValueError, OverflowError) as error:
                raise InputError(
                    f"{where}: {cell(day)} is not a date. Write it as 2021-04-03."
                ) from error
    dates = days.replace_strict(seconds, default=None, return_dtype=pl.Float64) + _times(texts)
    if empty := [places[index] for index in dates.is_null().arg_true()]:
        log.warning(
            f"{where}: {counted(len(empty), 'row')} with no date, taken as the earliest "
            f"(row {listing(empty)})."
        )
    return dates.fill_null(strategy="min").to_list()


def _times(texts: pl.Series) -> pl.Series:
    """Seconds since midnight."""
    clock = texts.str.extract_groups(_CLOCK).struct
    hour, minute, second = (
        clock[name].str.replace(",", ".").cast(pl.Float64).fill_null(0)
        for name in ("hour", "minute", "second")
    )
    half = clock["half"].str.to_lowercase()
    return (
        (hour % 12 + (half == "p").cast(pl.Int8) * 12).fill_null(hour) * 3600 + minute * 60 + second
    )


def _is_day_first(days: list[str], cell: Callable[[str], str], where: str) -> bool:
    """What the numbers above 12 show of dates such as 3/4/2021."""
    found = {day: list(map(int, m.groups())) for day in days if (m := _YEAR_LAST.search(day))}
    if not found:
        return False
    firsts, _, years = zip(*found.values(), strict=True)
    if max(years) <= 31 and max(years) - min(years) > max(_USUAL_YEARS, max(firsts) - min(firsts)):
        raise InputError(
            f"{where}: {cell(next(iter(found)))} may start with its year. Write years in full, "
            "or pass --day-first or --month-first."
        )
    day_first = [day for day, (first, second, _) in found.items() if first > 12 >= second]
    month_first = [day for day, (first, second, _) in found.items() if second > 12 >= first]
    either = [day for day, (first, second, _) in found.items() if 12 >= first != second <= 12]
    if day_first and month_first:
        raise InputError(
            f"{where}: {cell(day_first[0])} has its day first, but {cell(month_first[0])} has "
            "its month first. Write the dates one way, such as 2021-04-03."
        )
    if either and not (day_first or month_first):
        raise InputError(
            f"{where}: {cell(either[0])} may have its day or its month first, and no row shows "
            "which. Pass --day-first or --month-first."
        )
    return bool(day_first)


def _parse(text: str, day_first: bool) -> float:
    if re.fullmatch(r"\d+(\.\d+)?([eE]\+?\d+)?", text):
        return _from_number(float(text))

    def year_first(found: re.Match[str]) -> str:
        day, month = found.group(1, 2) if day_first else found.group(2, 1)
        return f"{parser.parserinfo().convertyear(int(found[3]))}-{month}-{day}"

    text = _YEAR_LAST.sub(year_first, re.sub(r"[年月년월] ?", "-", _NOISE.sub("", text)))
    moment = parser.parse(text, default=_NO_YEAR, tzinfos=_ZONES)
    if moment.year == _NO_YEAR.year:
        raise ValueError(text)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _from_number(number: float) -> float:
    """2021, 202104, 20210403 and so on; a spreadsheet's day; or Unix time in any unit."""
    digits = f"{number:.0f}"
    if digits.startswith(("19", "20")) and len(digits) in (4, 6, 8, 12, 14):
        moment = datetime.strptime(digits, "%Y%m%d%H%M%S"[: len(digits) - 2])
        return moment.replace(tzinfo=UTC).timestamp()
    if 10_000 <= number < 80_000:
        return (number - _SPREADSHEET_1970) * 86_400
    if not 1e8 <= number < 1e20:
        raise ValueError(number)
    return number / 1000 ** int((math.log10(number) - 8) / 3)
