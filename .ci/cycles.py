"""Check that no files of lib/ use each other in a circle, by the symbols of ./build's objects."""

import graphlib
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

ARCHIVE = Path(__file__).resolve().parent.parent / "build/lib/libhotlock-internal.a"


def uses() -> dict[str, set[str]]:
    """For each object file, those whose symbols it needs."""
    listing = subprocess.check_output(["nm", "--print-file-name", "--extern-only", ARCHIVE],
                                      text=True)
    homes, needs = {}, defaultdict(set)
    for line in listing.splitlines():
        place, kind, symbol = line.rsplit(maxsplit=2)
        file = Path(place.split(":")[-2]).name
        if kind == "U":
            needs[file].add(symbol)
        else:
            homes[symbol] = file
    return {file: {homes[name] for name in names if name in homes} for file, names in needs.items()}


if __name__ == "__main__":
    try:
        graphlib.TopologicalSorter(uses()).prepare()
    except graphlib.CycleError as error:
        sys.exit("a circle of files, each used by the next: " + ", ".join(error.args[1]))
