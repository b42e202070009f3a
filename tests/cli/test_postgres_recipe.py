"""samples/postgres, run for real as an ordinary user."""

import glob
import shutil

import pytest

from support.tools import ROOT, missing, run
from support.user import ordinary_user


@pytest.fixture
def account():
    with ordinary_user() as (home, options):
        shutil.copytree(ROOT / "samples" / "postgres", home, dirs_exist_ok=True)
        yield home, options


@pytest.mark.full
def test_two_configurations_are_compared_and_nothing_is_left(account):
    home, user = account
    if not glob.glob("/usr/lib/postgresql/*/bin/initdb"):
        missing("PostgreSQL is not installed")
    # Dividing by zero fails a run unless its server has the setting of its own variant.
    (home / "check.sql").write_text(
        "select 1 / (current_setting('cluster_name') = 'it''s ' || :variant)::int;")

    run(home / "sweep", "-c", 2, "-r", 1, "-T", 1, "-W", 0, "-s", 1,
        "-w", "-f check.sql -D variant={variant}", "-n", "1", "-X", "cluster_name=it's 1",
        "-n", "2", "-X", "cluster_name=it's 2", **user)
    for variant in "12":
        stem = home / "pg-sweep" / variant / "clients=2" / "run-01"
        assert "\ntps = " in stem.with_suffix(".txt").read_text()
        commands = run("perf", "script", "-f", "-i", stem.with_suffix(".data"), "-F", "comm")
        assert set(commands.stdout.split()) == {"postgres"}
    assert not list(home.glob("hotlock-pg-*"))
