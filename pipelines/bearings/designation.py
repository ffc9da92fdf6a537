"""Reads what stands on a bearing's ring or box: the maker, the number and the suffix.

Letter case, spaces and dashes do not matter. An insert has the inside of the deep-groove bearing with the
same outer ring: a UCP 208 that of a 6208. A name is refused if it has an unknown word in front, or could be
two bearings: 63002RS is a 6300-2RS or a 63002-RS.
"""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from pipelines.bearings.geometry import Proportions
from pipelines.bearings.series import Size, bore_code, sizes
from pipelines.errors import InputError

MAX_NAME_LENGTH = 100  # a maker, the type in words and the longest order code take about 70

_MAKER = re.compile(
    "SKF|FAG|INA|SCHAEFFLER|NSK|NTN|SNR|KOYO|JTEKT|NACHI|TIMKEN|FAFNIR|RHP|MRC|NKE|ZKL|URB|FBJ|NBC|TPI|KBC|ORS"
    r"|ZWZ|HRB|LYC|NMB|KG|IBU|MTK|FYH|ASAHI|KINEX|DODGE|SEALMASTER|PEER|IBC|GMN|BARDEN|LDK|ISB|ZEN|EZO|FLT|C&U"
)
_FILLER = re.compile(
    r"\b(?:DEEP\W?GROOVE|ANGULAR\W?CONTACT|CYLINDRICAL|SPHERICAL|TAPER(?:ED)?|INSERT|PILLOW\W?BLOCK|FLANGED?"
    r"|(?:SINGLE|DOUBLE)\W?ROW|BALL|ROLLER|BEARINGS?|MB(?=\WER)|UNIT|EXPLORER|X\W?LIFE|INSOCOAT)\b"
)
# Only suffixes that leave the balls as they are. Others, such as E or C, can mean another design inside.
_OUTSIDE_ONLY = "|".join(
    (
        r"VL0241|VL2071",  # insulating coat; it goes before the seal V, which would take its first letter
        r"2?(?:RS(?:[HL]2?|[12R])?|RZ|RU|RD|NSE9?|NKE9?|ZR|ZZ?E?)|DDU?|DU|VV?|LL?[BHU]|EE",  # seals, shields
        r"C[2-5]E?|C[0MN]|P[0456][2-5]?",  # clearance, precision
        r"NR?",  # snap ring
        r"JEM|J|M[AB]?|Y|TN[9H]?|TV[HP]|T1X?",  # cage; JEM is a steel cage in motor quality
        r"GJN|[LMHW]T\d{0,3}|LHT23|2AS|5K|AV2S?|NS7S?|AS2S?",  # grease
    )
)
_HARMLESS = re.compile(rf"(?:[\W_]*+(?:{_OUTSIDE_ONLY}))*+[\W_]*+")  # possessive: no backtracking
# Stainless, hybrid, low-friction, case-hardened and the like: the same size, perhaps another inside
_VARIANT = r"(?:E2|4T|ET|HR|HC|HCB|HSS?|TS\d|TMB|EC|SS?|W|B)"
_NUMBER = re.compile(
    rf"[\W_]*(?P<prefix>(?:{_VARIANT}|BS2)[\W_]*|(?:[A-Z]+[\W_]*)*+)(?P<digits>\d+(?:/\d+)?)(?P<rest>.*)",
    re.DOTALL,
)
_MORE_NUMBER = re.compile(r"/?(?!2[A-Z]|5K)\d")  # as in 628/4; 2RS, 2Z and 5K are suffixes
_WORD_START = re.compile(r"(?<![A-Z\d])[A-Z\d]")

# Series that are another's in all but name, width or ribs
_SAME_INSIDE = {
    "68": "618",
    "69": "619",
    "622": "62",
    "623": "63",
    "630": "60",
    "79": "719",
    "52": "32",
    "53": "33",
    "NU 20": "NU 10",
    "NU 22": "NU 2",
    "NU 23": "NU 3",
}
_WIDE_SERIES_MAX_BORE_MM = {"622": 70, "623": 70, "630": 50}
_HOUSING = "(?:P[AHWPF]?|PFL|F[LCABST]?|T|C|HA)?"
_ER_SIXTEENTHS = {12: 4, 16: 5, 19: 6, 23: 7, 25: 8, 28: 9, 31: 10, 35: 11, 39: 12}  # largest bore: bore code


@dataclass(frozen=True, slots=True)
class Designation:
    """`size` is the bearing whose inside it has: that of a UCP 208 is the 6208."""

    maker: str
    number: str
    suffix: str
    size: Size
    variant: str = ""

    @property
    def design(self) -> str:
        """The first word of the suffix that may say something about the inside, such as ECP."""
        harmless = _HARMLESS.match(self.suffix)
        return re.split(r"[\W_]", self.suffix[harmless.end() if harmless else 0 :])[0]

    @property
    def proportions(self) -> Proportions:
        """Its series' usual ones, or those that its suffix stands for."""
        designs = self.size.series.designs
        named = (design for start, design in designs if re.match(rf"[\W_]*(?:{start})", self.suffix))
        return next(named, self.size.series.usual)

    @property
    def standard(self) -> bool:
        """Whether nothing in the name suggests another inside than the plain bearing's."""
        return self.number == self.size.number and not (self.variant or self.design)


def read_designation(name: str) -> Designation:
    """Split a name such as "SKF NU 222 ECP/C3". The `InputError` says only why that cannot be done."""
    text = _FILLER.sub(" ", unicodedata.normalize("NFKC", name).upper())
    maker = _MAKER.search(text)
    readings = list(_readings(_MAKER.sub(" ", text), maker[0] if maker else ""))
    if not readings:
        raise InputError(
            "it holds metric deep-groove, angular-contact, cylindrical, spherical, tapered and insert "
            "bearings by number, with no unknown word in front"
        )
    first, *others = readings
    if others:
        raise InputError(f"it could be a {first.number} or a {others[0].number}: put a dash after the number")
    if first.design and any(
        any(_readings(first.suffix[word.start() :], "")) for word in _WORD_START.finditer(first.suffix)
    ):
        raise InputError("it names more than one bearing")
    return first


def _readings(text: str, maker: str) -> Iterator[Designation]:
    """Yield a designation for each place where the number may end: 62052RS is a 6205 with two seals."""
    if not (parts := _NUMBER.fullmatch(text)):
        return
    prefix, digits = re.sub(r"[\W_]", "", parts["prefix"]), parts["digits"]
    for family, numbers in _families(prefix):
        for end in range(1, len(digits) + 1):
            suffix = digits[end:] + parts["rest"]
            if digits[:end] in numbers and not _MORE_NUMBER.match(suffix):
                number = f"{family} {digits[:end]}".strip()
                yield Designation(maker, number, suffix, numbers[digits[:end]], "" if family else prefix)


def _families(prefix: str) -> Iterator[tuple[str, dict[str, Size]]]:
    if re.fullmatch(f"{_VARIANT}?", prefix):
        yield "", _numbers("")
    yield from (
        (prefix, numbers) for pattern, numbers in _prefixed().items() if re.fullmatch(pattern, prefix)
    )


@cache
def _numbers(prefix: str) -> dict[str, Size]:
    """Return the sizes whose number has that prefix, by their digits."""
    known = sizes() | {
        start + bore_code(size.bore_mm): size
        for start, twin in _SAME_INSIDE.items()
        for size in sizes().values()
        if size.series.start == twin and 10 <= size.bore_mm <= _WIDE_SERIES_MAX_BORE_MM.get(start, 500)
    }
    split = ((number.rpartition(" "), size) for number, size in known.items())
    return {digits: size for (start, _, digits), size in split if start == prefix}


@cache
def _prefixed() -> dict[str, dict[str, Size]]:
    """Return the numbers that may follow each prefix. An insert is a 62 or 63 bearing with other rings."""

    def inserts(series: int, codes: range, *, smallest: int = 0) -> dict[str, Size]:
        numbers = {f"{series}{code:02}": f"6{series}{max(code, smallest):02}" for code in codes}
        return {digits: sizes()[number] for digits, number in numbers.items() if number in sizes()}

    light = inserts(2, range(1, 21), smallest=3)
    by_bore = {"12": light["201"], "15": light["202"]} | {str(size.bore_mm): size for size in light.values()}
    by_inch = {
        str(bore): light[f"2{min(code for most, code in _ER_SIXTEENTHS.items() if bore <= most):02}"]
        for bore in range(8, max(_ER_SIXTEENTHS) + 1)
    }
    return {
        "N|NU|NJ|NUP|NF|NH|NUJ|NJP": _numbers("NU"),
        "QJ": _numbers("QJ"),
        "BS2": {number[1:]: size for number, size in sizes().items() if size.series.start in ("222", "223")},
        f"S{{0,2}}(?:UC|UK|UEL|UER|SER|HC|EX){_HOUSING}": inserts(2, range(1, 21), smallest=4)
        | inserts(3, range(5, 29)),
        f"U[CK]{_HOUSING}X": {f"{code:02}": light[f"2{code + 1:02}"] for code in range(5, 19)},
        f"(?:SA|SB|CS|AS|AEL|ES|US){_HOUSING}|YAR|YAT|YET|YEL|YSA": light,
        "SYJ?|SYK|FYJ?|FYC|FYK|FYTB|FYTJ|G?RAE|GYE|GAY|[PR]ASEY?|[PR]CJ[TY]?": by_bore,  # SKF's and INA's
        "ER": by_inch,
    }
