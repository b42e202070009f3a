"""The whole job on the PostgreSQL that the system has, under pgbench -S."""

import pytest

from support.postgres import Postgres, named_counts
from support.tools import hotlock, table

pytestmark = [pytest.mark.alone, pytest.mark.full]

HOT = "hash_search_with_hash_value"


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    with Postgres() as server:
        return server.record(tmp_path_factory.mktemp("postgres") / "pg.data",
                             "-S -M prepared -T 5", ("-g", "--user-callchains"))


def test_every_named_function_has_perfs_count(recording):
    ours, perfs = named_counts(recording)
    assert len(ours) > 100 and ours == perfs


def test_the_hash_search_waits_for_two_loads(recording):
    rows = table("annotate", "-i", recording, HOT)
    worst = sorted(range(len(rows)), key=lambda index: -float(rows[index]["blamed"]))[:2]
    assert [rows[index]["kind"] for index in worst] == ["load", "load"]
    # The samples fall on the next instruction, or after the branch that Intel fuses with a load.
    for index in worst:
        own, *later = (int(row["samples"]) for row in rows[index:index + 3])
        assert own < float(rows[index]["blamed"]) / 2 < sum(later)


def test_the_overview(recording):
    text = hotlock("report", recording).stdout
    assert "postgres build " in text and f"{HOT}+0x" in text.split("Stalls")[1]
