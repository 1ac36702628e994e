"""Tells firmware, whose inputs are places in memory, from workloads that declare their inputs."""

import os
import struct
from typing import BinaryIO

_ELF_HEADER = struct.Struct("<5s35xQ10xHxxH")  # magic and class; where the section headers are
_SECTION_HEADER = struct.Struct("<24xQQ")  # its offset and size
_MOST_BYTES_OF_NAMES = 1 << 20


def is_firmware(workload: object) -> bool:
    """An ELF file is, unless it has the section that `tensorvp compile` writes for a model."""
    if not isinstance(workload, str | os.PathLike):
        return False
    path = os.path.expanduser(workload)
    if not os.path.isfile(path):
        return False
    try:
        with open(path, "rb") as file:
            names = _section_names(file)
    except (OSError, OverflowError, ValueError, struct.error):
        return False  # the simulator says what is wrong with it
    return bool(names) and b".tensorvp" not in names


def _section_names(file: BinaryIO) -> list[bytes]:
    magic, table, entry_size, names_index = _ELF_HEADER.unpack(file.read(_ELF_HEADER.size))
    if magic != b"\x7fELF\x02":
        return []
    file.seek(table + names_index * entry_size)
    offset, size = _SECTION_HEADER.unpack(file.read(_SECTION_HEADER.size))
    file.seek(offset)
    return file.read(min(size, _MOST_BYTES_OF_NAMES)).split(b"\0")


def names_a_type(place: str) -> bool:
    """As `table:int32` does. A size, as in `table:16`, starts with a digit."""
    return any(part[:1].isalpha() for part in place.split(":")[1:])
