"""samples/demo, on the build under test and with short runs."""

import os
import re

import pytest

from support.tools import BUILD, ROOT, record, run

pytestmark = pytest.mark.alone


def demo(folder, status=0, **variables):
    done = run(ROOT / "samples" / "demo", status=status, cwd=folder,
               env={"HOTLOCK_BUILD": str(BUILD), "TMPDIR": str(folder), "DEMO_SECONDS": "0.2",
                    "DEMO_RUNS": "2", **variables})
    assert not list(folder.glob("tmp*"))
    return done


def test_it_reports_annotates_and_compares(tmp_path):
    record(tmp_path / "trial.data", "true", options=["--no-bpf-event"])
    *_, report, holders, annotation, diff = demo(tmp_path).stdout.split("\n$ hotlock-")
    # Which of its functions are the hottest depends on the machine.
    assert re.search(r"% +[\d,]+ +lockbench-partitions1 +[a-z]+_[a-z]+\b", report)
    assert "slowholder.data" in holders and "Threads ran" in holders
    assert "row->key != key" in annotation
    assert "partitions128" in diff and "tps" in diff


def test_it_gives_the_reason_and_uses_packs_where_perf_may_not_record(tmp_path):
    perf = tmp_path / "perf"
    perf.write_text("#!/bin/sh\n[ $1 = --version ] && exit\n"
                    "echo 'Access is limited.' >&2; exit 255")
    perf.chmod(0o755)
    done = demo(tmp_path, PATH=f"{tmp_path}:{os.environ['PATH']}")
    assert "Access is limited." in done.stderr
    intro, report, holders, annotation, diff = done.stdout.split("\n$ hotlock-")
    assert "Using the packs" in intro and "Locks" in report
    assert "blocked by commit: running check_rows" in holders
    assert "row->key != key" in annotation and "partitions128" in diff
