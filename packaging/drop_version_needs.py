"""drop_version_needs.py FILE...: removes the need for versions of the C++ library that Ubuntu 22.04 lacks.

The files load our own copy of that library, which has those versions. But auditwheel counts every needed version
against the system, whichever file provides it. The few symbols of those versions have no older one, so they bind to the
same code without a version.
"""

import struct
import sys
from typing import IO, Any

from elftools.elf.elffile import ELFFile

NEWEST = {"GLIBCXX": (3, 4, 30), "CXXABI": (1, 3, 13)}
NO_VERSION = 1
# Within Elf64_Verneed and Elf64_Vernaux.
COUNT_FIELD, FIRST_FIELD, NEXT_FIELD = 2, 8, 12


def is_too_new(version: str) -> bool:
    family, _, number = version.rpartition("_")
    return family in NEWEST and number[0].isdigit() and tuple(map(int, number.split("."))) > NEWEST[family]


def write(file: IO[bytes], offset: int, layout: str, value: int) -> None:
    file.seek(offset)
    file.write(struct.pack(layout, value))


def unlink_needs(file: IO[bytes], section: Any) -> set[int]:
    """Takes the entries out of their lists, and returns the indices by which symbols named them."""
    dropped = set()
    start = section["sh_offset"]
    for library, needs in [(library, list(needs)) for library, needs in section.iter_versions()]:
        kept, offset = [], start + library["vn_aux"]
        for need in needs:
            if is_too_new(need.name):
                dropped.add(need["vna_other"])
            else:
                kept.append(offset)
            offset += need["vna_next"]
        write(file, start + COUNT_FIELD, "H", len(kept))
        write(file, start + FIRST_FIELD, "I", kept[0] - start)
        for entry, following in zip(kept, kept[1:] + kept[-1:]):
            write(file, entry + NEXT_FIELD, "I", following - entry)
        start += library["vn_next"]
    return dropped


def drop_needs(file: IO[bytes]) -> None:
    elf = ELFFile(file)
    needs, versions = elf.get_section_by_name(".gnu.version_r"), elf.get_section_by_name(".gnu.version")
    if not needs or not (dropped := unlink_needs(file, needs)):
        return
    for symbol, (index,) in enumerate(struct.iter_unpack("H", versions.data())):
        if index in dropped:
            write(file, versions["sh_offset"] + 2 * symbol, "H", NO_VERSION)


for path in sys.argv[1:]:
    with open(path, "r+b") as opened:
        drop_needs(opened)
