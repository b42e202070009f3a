#!/usr/bin/python3
"""Say how much of the time blamed on one binary's loads has a field, by kind of name."""

import argparse
import sys
from collections import defaultdict
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from support.tools import table  # noqa: E402


def kind_of(field: str) -> str:
    if not field:
        return "no name"
    if field.startswith("["):
        return field
    if field.startswith("*") or field.endswith("[]"):
        return "element or pointer's target"
    return "member" if "." in field else "global variable"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recording")
    parser.add_argument("--image", default="postgres")
    options = parser.parse_args()
    kinds: dict[str, float] = defaultdict(float)
    for row in table("annotate", "-i", options.recording):
        if row["image"] == options.image and row["kind"] == "load":
            kinds[kind_of(row["field"])] += float(row["blamed"])
    whole = sum(kinds.values())
    print(f"{whole:,.0f} samples are blamed on loads in {options.image}")
    for kind, samples in sorted(kinds.items(), key=lambda item: -item[1]):
        print(f"{100 * samples / whole:5.1f}%  {kind}")


if __name__ == "__main__":
    main()
