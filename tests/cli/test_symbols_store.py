"""A store of binaries gives each query what a new store would, whatever it was asked before."""

import socket

import pytest

from support.binaries import build
from support.tools import BUILD, run

PROGRAM = """
typedef volatile struct { long first, second; } Pair, *PairPointer;
struct Cell { union { long count; char *text; }; };
long by_name(Pair *pair) { return pair->second; }
long by_pointer(PairPointer pair) { return pair->second; }
long from_union(struct Cell *cell) { return cell->count; }
int main(void) { return 0; }
"""


@pytest.fixture
def binary(tmp_path):
    source = tmp_path / "program.c"
    source.write_text(PROGRAM)
    built = build(tmp_path / "program", "-fno-ipa-icf", source=source)
    source.unlink()
    return built


def answer(binary, before, function, **options):
    fresh, later = (run(BUILD / "tests/unit/queries", binary, *functions, **options).stdout
                    for functions in ([function], [before, function]))
    assert later == fresh
    return fresh


def test_missing_source_is_told_again(binary):
    assert "source not found" in answer(binary, "from_union", "from_union")


def test_a_struct_is_named_by_the_way_to_it(binary):
    assert "field Pair.second" in answer(binary, "by_pointer", "by_name")
    assert "field " in answer(binary, "by_name", "by_pointer")


def test_a_failed_download_is_told_again(tmp_path, binary):
    run("strip", "--strip-debug", binary)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        env = {"DEBUGINFOD_URLS": f"http://127.0.0.1:{deaf.getsockname()[1]}",
               "DEBUGINFOD_CACHE_PATH": str(tmp_path / "cache"), "no_proxy": "127.0.0.1"}
        assert "Connection refused" in answer(binary, "by_name", "by_name", env=env)
