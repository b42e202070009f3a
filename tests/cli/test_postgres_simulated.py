"""The system's PostgreSQL binary, with samples put where a seed says instead of a processor."""

import random
import re

import pytest

from support.binaries import recording_of
from support.oracle import instructions
from support.postgres import named_counts, postgres_tools
from support.tools import hotlock, table, total

HOT = "hash_search_with_hash_value"


@pytest.fixture(scope="module")
def binary():
    return postgres_tools() / "postgres"


@pytest.fixture(scope="module")
def code(binary):
    return {name.removesuffix("@@Base"): body for name, body in instructions(binary).items()}


@pytest.fixture(scope="module")
def loads(code):
    """In the hash search: the load of a bucket and the comparison of a hash, and what follows."""
    body = code[HOT]
    return [next((body[i][0], body[i + 1][0]) for i in range(len(body) - 1)
                 if re.match(load, body[i][1]) and re.match(after, body[i + 1][1]))
            for load, after in [(r"mov +\(%r\w+\),%r", "test"), (r"cmp +%\w+,0x8\(%r\w+\)", "j")]]


@pytest.fixture(scope="module")
def recording(binary, code, loads, tmp_path_factory):
    dice = random.Random(1)
    names = dice.sample(sorted(name for name in code if re.fullmatch(r"\w+", name)), 600)
    samples = [address for name in names
               for address, _ in code[name][:1] + dice.choices(code[name][:60], k=8)]
    samples += [after for _, after in loads] * 500
    return recording_of(binary, samples).save(tmp_path_factory.mktemp("postgres") / "pg.data")


def test_every_named_function_has_perfs_count(recording):
    ours, perfs = named_counts(recording)
    assert len(ours) > 100 and ours == perfs


def test_the_hash_search_waits_for_two_loads(recording, loads):
    rows = table("annotate", "-i", recording, HOT)
    worst = sorted(rows, key=lambda row: -float(row["blamed"]))[:2]
    assert {(int(row["address"], 16), row["kind"]) for row in worst} == {
        (load, "load") for load, _ in loads}


def test_a_function_alone_has_the_blame_that_it_has_among_all(recording):
    """Alone, only the samples that could reach it are blamed."""
    everything = table("annotate", "-i", recording, "--image", "postgres", "--limit", 0)
    names = [name for name in total(everything, "symbol") if name]  # start-up stubs have none
    assert len(names) > 200
    for some in (names[start::23] for start in range(8)):
        alone = table("annotate", "-i", recording, "--image", "postgres", *some)
        assert {(row["address"], row["blamed"]) for row in alone if row["symbol"] in some} == {
            (row["address"], row["blamed"]) for row in everything if row["symbol"] in some}


def test_the_overview(recording):
    text = hotlock("report", recording).stdout
    assert "postgres build " in text and f"{HOT}+0x" in text.split("Stalls")[1]
