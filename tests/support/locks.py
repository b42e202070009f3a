"""What must hold of the overview's locks, for real recordings and made-to-order ones alike."""

import json

import pytest

from support.tools import hotlock


def check_families_add_up(recording, samples):
    tables = json.loads(hotlock("report", recording, "--format", "json").stdout)["tables"]
    families, = (each["rows"] for each in tables if each["name"] == "lock_families")
    for family in families:
        phases = family["acquiring"] + family["spinning"] + family["releasing"]
        assert phases == pytest.approx(family["percent"], abs=0.01)
    assert sum(family["samples"] for family in families) == samples
    assert "pthread mutex" in hotlock("report", recording).stdout.split("Locks: ")[1]
