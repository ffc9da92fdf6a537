"""Limits on files. Each is above what recorders write, and is checked before memory is spent.

No file can run code: pickled arrays are refused, and HDF5 links to other files are not followed. SciPy reads
a .mat file in a child process with limits on its time and memory, because it crashes on some damaged ones.
`python -m tests.support.file_fuzzing FOLDER COUNT` feeds the readers mutated files.
"""

from pipelines.errors import InputError

MAX_WHOLE_BYTES = 2 << 30  # for what must be read at once; also MATLAB's own limit on a version 5 variable
MAX_PARSED_BYTES = 256 << 20  # for text that is parsed at once, which takes ten times its size in memory
MAX_EXPANSION = 100  # vibration compresses 2 to 10 times; deflate reaches 1000 on a bomb
FREE_EXPANSION_BYTES = 256 << 20  # constant channels compress like a bomb, so this much is always allowed
MAX_CHANNELS = 1024  # above the largest acquisition racks
MAX_VARIABLES = 100_000  # counting every field and cell; a Paderborn file has some hundreds
MAX_DEPTH = 32  # of structs within structs
MAX_LINE_CHARACTERS = 65_536
MAX_TITLE_LINES = 1000
MAX_INDEX_BYTES = 64 << 20  # about half a million rows


def check_whole(size_bytes: int) -> None:
    """Refuse more than can be held in memory."""
    if size_bytes > MAX_WHOLE_BYTES:
        raise InputError(
            f"{size_bytes >> 20} MB would have to be read at once; the limit is {MAX_WHOLE_BYTES >> 20} MB. "
            "Save it as MATLAB 7.3, NPY, WAV, TDMS or CSV, which are read in pieces"
        )


def unpacked_limit(file_bytes: int) -> int:
    """Return the number of bytes that a file of this size may unpack to."""
    return max(FREE_EXPANSION_BYTES, MAX_EXPANSION * file_bytes)


def check_expansion(size_bytes: int, file_bytes: int) -> None:
    """Refuse a small file that unpacks to a huge one."""
    if size_bytes > unpacked_limit(file_bytes):
        raise InputError(
            f"its {file_bytes} bytes claim to unpack to more than the limit, which is "
            f"{FREE_EXPANSION_BYTES >> 20} MB or {MAX_EXPANSION} times the file's size"
        )


def check_count(count: int, limit: int, what: str) -> None:
    """Refuse more than `limit` of `what`."""
    if count > limit:
        raise InputError(f"it has more than {limit} {what}, which is the limit")
