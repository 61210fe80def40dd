from datetime import UTC, date, datetime, timedelta, timezone

import polars as pl
import pytest
import xlsxwriter

from docsort.common.errors import InputError
from docsort.data.options import ReadOptions
from docsort.data.read.dates import as_dates
from docsort.data.read.labelled import read_corpus


def read(*cells, day_first=None):
    seconds = as_dates(cells, range(2, 2 + len(cells)), "a.csv", day_first)
    return [f"{datetime.fromtimestamp(second, UTC):%F %T}" for second in seconds]


@pytest.mark.parametrize(
    "cell",
    [
        *["2021-04-03", "2021/4/3", "2021.04.03", "20210403", 20210403, " 3 April 2021 "],
        *["April 3rd, 2021", "3-Apr-21", "03APR2021", "Sat 3 Apr 2021", "2021年4月3日"],
        *[44289, "44289.0", 1617408000, "1617408000000", 1617408 * 10**12, date(2021, 4, 3)],
        "2021-04-03 12:00 AM",
    ],
)
def test_a_day(cell):
    assert read(cell) == read(cell, day_first=True) == ["2021-04-03 00:00:00"]


@pytest.mark.parametrize(
    "cell",
    [
        *["2021-04-03T14:05:00Z", "2021-04-03 14:05", "2021-04-03T16:05:00.25+02:00"],
        *["2021-04-03 2:05 p.m.", "Apr 3, 2021 at 2:05PM", "03/Apr/21 2:05 PM", "20210403T140500Z"],
        *["Sat, 3 Apr 2021 07:05:00 -0700 (PDT)", "Sat, 03 Apr 2021 10:05:00 EDT"],
        *["Sat Apr 03 14:05:00 +0000 2021", "Sat Apr 03 2021 16:05:00 GMT+0200 (Summer Time)"],
        *["2021-04-04T00:05:00+10:00", "2021-04-03 14:05:00 UTC", 20210403140500],
        datetime(2021, 4, 3, 15, 5, tzinfo=timezone(timedelta(hours=1))),
    ],
)
def test_a_moment(cell):
    assert read(cell) == ["2021-04-03 14:05:00"]


@pytest.mark.parametrize("cell", ["2021-04", "April 2021", "4/2021", "202104", "Apr-2021"])
def test_a_month(cell):
    assert read(cell) == ["2021-04-01 00:00:00"]


@pytest.mark.parametrize("cell", ["3/4/2021", "03.04.21", "3-4-2021 0:00", "Sat 3. 4. 2021"])
def test_the_column_shows_whether_the_day_is_first(cell):
    assert read(cell, "25/4/2021")[0] == read(cell, day_first=True)[0] == "2021-04-03 00:00:00"
    assert read(cell, "4/25/2021")[0] == read(cell, day_first=False)[0] == "2021-03-04 00:00:00"


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["1/1/2021", "3/4/2021", "2021-04-25"], "'3/4/2021' in row 3 may have its day or"),
        (["25/4/2021", "4/25/2021"], "row 2 has its day first, but .* row 3 has its month"),
        (["21/04/03", "21/05/29"], "may start with its year"),
        *[
            (["2021-04-03", cell], "row 3 is not a date")
            for cell in [
                "soon",
                "3 April",
                "10:30",
                "7",
                "2021-02-30",
                "31/13/2021",
                "Monday",
                True,
            ]
        ],
        (["", None], "has no dates"),
    ],
)
def test_what_is_no_date_or_either_of_two_is_refused(cells, cause):
    with pytest.raises(InputError, match=cause):
        read(*cells)


def test_an_empty_cell_is_the_earliest_date(notes):
    assert read("2021", None, "2020")[1] == "2020-01-01 00:00:00"
    assert "1 row with no date, taken as the earliest (row 3)" in notes.text


@pytest.mark.parametrize("kind", ["csv", "parquet", "ndjson", "xlsx"])
def test_dates_follow_their_rows(tmp_path, kind):
    days = [datetime(1970, 1, 3, 6), datetime(1970, 1, 9), datetime(1970, 1, 2)]
    frame = pl.DataFrame({"text": ["x", "y", "z"], "label": ["a", None, "b"], "Sent": days})
    path = tmp_path / f"a.{kind}"
    if kind == "xlsx":
        with xlsxwriter.Workbook(path, {"default_date_format": "d/m/yy"}) as book:
            sheet = book.add_worksheet()
            for number, row in enumerate([frame.columns, *frame.rows()]):
                sheet.write_row(number, 0, row)
    else:
        getattr(frame, f"write_{kind}")(path)
    corpus = read_corpus(path, ReadOptions(date_column="sent"))
    assert corpus.take([1, 0]).dates == [86_400, 2.25 * 86_400]
