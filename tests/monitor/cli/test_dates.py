from datetime import datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.cli.dates import parse_past
from pipelines.errors import InputError


def local(text, **options):
    return datetime.fromisoformat(parse_past(text, **options)).astimezone().replace(tzinfo=None)


@pytest.mark.parametrize(
    "text",
    ["2027-01-25", "2027/1/25", "25.01.2027", "25/1/2027", "1/25/2027", "25 Jan 2027", "January 25th, 2027"],
)
def test_a_day_is_read_as_people_type_it_and_counts_to_its_end(text):
    assert local(text) == datetime(2027, 1, 25)
    assert local(text, end=True) + timedelta(microseconds=1) == datetime(2027, 1, 26)
    assert local(f"{text} 8:30", end=True) == datetime(2027, 1, 25, 8, 30)


def test_a_month_and_a_time_ago():
    assert (local("Dec 2026"), local("2027-02", end=True).day) == (datetime(2026, 12, 1), 28)
    assert abs(datetime.now() - timedelta(days=14) - local("2 weeks ago")) < timedelta(hours=2)


@pytest.mark.parametrize(
    ("text", "cause"), [("01/02/2027", "two months"), ("2027-02-30", "real date"), ("5 Jan", "year")]
)
def test_a_doubtful_date_is_refused_with_its_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_past(text)


@given(st.text("0129dwT:-+./ Jan", max_size=20), st.booleans())
def test_any_text_is_read_or_refused(text, end):
    try:
        assert parse_past(text, end=end)
    except InputError as error:
        assert repr(text) in str(error)
