import csv
import io
from zoneinfo import ZoneInfo

from hypothesis import given
from hypothesis import strategies as st

from monitor.alarms.alarm import Alarm
from monitor.report.clock import WallClock
from monitor.report.sheets import alarm_sheet


def sheet(note):
    alarm = Alarm("a1", "pump", "damage", "ball", "warning", "", 1_800_000_000.0, note=note)
    return io.StringIO(
        alarm_sheet([alarm], {}, WallClock(ZoneInfo("Asia/Tokyo"))).decode("utf-8-sig"), newline=""
    )


def test_times_are_in_the_zone_of_the_heading_and_plain_text_is_unchanged():
    (row,) = csv.DictReader(sheet('Tür, "2-3 mm";\nok'))
    assert (row["Raised (Asia/Tokyo)"], row["Note"]) == ("2027-01-15 17:00:00", 'Tür, "2-3 mm";\nok')


@given(st.text('=+-@ \t\r\n;,"a', max_size=8), st.sampled_from(",;\t"))
def test_no_cell_is_a_formula_whatever_separator_the_spreadsheet_takes(note, separator):
    cells = [cell for row in csv.reader(sheet(note), delimiter=separator) for cell in row]
    assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in cells)
