"""The sample workload: its variants, its report and its invariants."""

import re

import pytest

from support.tools import BUILD, PROGRAMS, ROOT, compile_program, need, run

SOURCE = ROOT / "samples" / "lockbench"
VARIANTS = ["base", "partitions1", "partitions128", "spinlock", "spinning", "split", "dense",
            "slowholder", "stride64", "stride128", "stride4096"]


def binary(variant):
    return BUILD / "samples" / "lockbench" / f"lockbench-{variant}"


@pytest.mark.parametrize("variant", VARIANTS)
def test_every_variant_does_the_work_asked_for(variant):
    output = run(binary(variant), "-c", 9, "-t", 10000, "-s", 1).stdout
    assert "number of clients: 9\n" in output
    assert "number of transactions actually processed: 90000/90000\n" in output


def test_a_timed_run_reports_as_pgbench_does():
    output = run(binary("base"), "-T", 0.2, "-s", 1).stdout
    count = int(re.search(r"^number of transactions actually processed: (\d+)$", output, re.M)[1])
    tps = float(re.search(r"^tps = ([\d.]+) \(without initial connection time\)$", output, re.M)[1])
    assert count / tps >= 0.199


def test_no_two_variants_have_the_same_code():
    def code(variant):
        return run(need("readelf"), "-x", ".text", binary(variant)).stdout

    assert len({code(variant) for variant in VARIANTS}) == len(VARIANTS)


@pytest.mark.parametrize("fault, work", [
    ("STAYS_TAKEN", ("-c", 1, "-t", 10)),
    pytest.param("EXCLUDES_NOBODY", ("-c", 4, "-T", 60),
                 marks=[pytest.mark.alone, pytest.mark.full])])
def test_a_broken_lock_breaks_an_invariant(tmp_path, fault, work):
    sources = [SOURCE / name for name in ("main.c", "server.c", "system.c")]
    broken = compile_program(tmp_path / "broken", "-D_GNU_SOURCE", f"-D{fault}", "-pthread",
                             *sources, PROGRAMS / "no_lock.c")
    done = run(broken, *work, "-s", 1, status=1)
    assert "broken invariant" in done.stderr
    assert "tps" not in done.stdout


@pytest.mark.parametrize("target", ["aarch64", "powerpc64le", "i686"])
def test_it_builds_for_other_architectures(target, tmp_path):
    compile_program(tmp_path / "lockbench", "-D_GNU_SOURCE", "-Wall", "-Wextra", "-Werror",
                    "-pthread", *SOURCE.glob("*.c"), compiler=f"{target}-linux-gnu-gcc")


@pytest.mark.parametrize("arguments", ["-c 0", "-c 1.5", "-T x", "-T nan", "-T 1 -t 1", "-x", "y"])
def test_wrong_usage(arguments):
    assert run(binary("base"), *arguments.split(), status=2).stderr
