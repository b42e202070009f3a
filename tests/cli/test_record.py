"""hotlock-record on real programs, whose sleeps are certain however busy the machine is."""

import os
import re
import signal
import subprocess
from collections import Counter

import pytest

from support.postgres import postgres_tools
from support.tools import (BUILD, PROGRAMS, compile_program, hotlock, missing, need, record, run,
                           table, total)
from support.user import ordinary_user

NAP = 20_000_000  # the least that each of the shop's waits lasts


@pytest.fixture(scope="module")
def account():
    with ordinary_user() as both:
        yield both


@pytest.fixture(autouse=True)
def may_record(tmp_path_factory):
    record(tmp_path_factory.mktemp("trial") / "trial.data", "true", options=["--no-bpf-event"])


def needs_breakpoints(done):
    if "has no breakpoints" in done.stderr:
        missing("this machine has no hardware breakpoints")


@pytest.fixture(scope="module", params=["ordinary", "own"])
def shop(request, account):
    """The recording, and how long the program says that it waited for each thing."""
    home, user = account
    program = compile_program(home / "shop", PROGRAMS / "shop.cc", "-std=c++17", "-pthread",
                              compiler="g++")
    path = home / f"{request.param}.data"
    done = (run("hotlock-record", "-o", path, program, **user) if request.param == "ordinary"
            else hotlock("record", "-o", path, program))
    needs_breakpoints(done)
    waited = Counter()
    for name, length in re.findall(r"^(\w+) (\d+)$", done.stdout, re.M):
        waited[name] += int(length)
    return path, waited


def waits(path, key, *options):
    return total(table("report", path, "--event", "wait", "--by", key, *options),
                 key.split(",")[-1], "period")


def test_each_lock_is_one_row_under_its_member(shop):
    path, waited = shop
    found = {name: period for name, period in waits(path, "lock").items() if period >= NAP}
    assert set(found) - {"Shop.queue"} == {"Shop.till", "Shop.door", "Shop.prices"}
    assert all(found[f"Shop.{name}"] <= waited[name] for name in ("till", "door", "prices"))
    assert {"read_prices", "set_prices"} <= set(waits(path, "symbol", "--lock", "Shop.prices"))


def test_waiting_for_work_is_idle_and_a_doubtful_wait_is_apart(shop):
    path, _ = shop
    assert waits(path, "symbol", "--reason", "idle")["await_work"] >= NAP
    assert waits(path, "symbol", "--reason", "condition")["listen_out"] >= NAP


def test_perf_reads_the_file_and_the_overview_has_no_helpers(shop):
    path, _ = shop
    assert "shop" in run(need("perf"), "script", "-f", "-i", path, "-F", "comm").stdout
    overview = hotlock("report", path, "--strict").stdout
    assert "1,234 tps" in overview or "1,235 tps" in overview
    assert "Shop.till" in overview and not re.search("mem:|syscalls:|sched:", overview)


def test_a_pack_has_all_that_was_learned(shop, tmp_path):
    path, _ = shop
    hotlock("pack", path, "-o", tmp_path / "pack")
    for question in [], ["--event", "wait", "--by", "reason,lock,symbol"]:
        assert (hotlock("report", tmp_path / "pack", *question).stdout.split(": ", 1)[1]
                == hotlock("report", path, *question).stdout.split(": ", 1)[1])


def test_output_and_status_are_the_commands_and_the_last_file_is_kept(tmp_path):
    (tmp_path / "perf.data").write_text("earlier")
    (tmp_path / "perf.txt").write_text("mine")
    done = hotlock("record", "--", "sh", "-c", "cat; echo aside >&2; exit 7", input="passed",
                   cwd=tmp_path, status=7)
    assert done.stdout == "passed" and "aside\n" in done.stderr
    assert {path.name: path.read_bytes()[:8] for path in tmp_path.iterdir()} == {
        "perf.data": b"PERFILE2", "perf.data.old": b"earlier", "perf.txt": b"mine"}


@pytest.mark.parametrize("arguments, status, complaint", [
    ([], 2, "name a command"),
    (["-p", "ten"], 2, "'ten' is not a pid"),
    (["-p", 2**31 - 1], 1, "there is no process"),
    (["no-such-program"], 127, "no such program"),
    (["-o", "absent/perf.data", "true"], 1, "No such file"),
    (["--perf", "false", "true"], 1, "false cannot be run"),
])
def test_a_refusal_names_the_cause_and_touches_nothing(tmp_path, arguments, status, complaint):
    (tmp_path / "perf.data").write_text("earlier")
    assert complaint in hotlock("record", *arguments, cwd=tmp_path, status=status).stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_without_perf_it_gives_the_command_that_installs_it(tmp_path):
    done = hotlock("record", "/bin/true", cwd=tmp_path, env={"PATH": str(tmp_path)}, status=1)
    assert re.search(r"run: sudo \w+ install \S*(perf|linux-tools)", done.stderr)


def test_present_and_future_children_are_recorded_until_an_interrupt(tmp_path):
    script = "(read turn <&3; /bin/sleep 0.1; echo done; read end <&3) & echo ready; wait"
    with subprocess.Popen(["sh", "-c", f"exec 3<&0; {script}"], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, bufsize=0) as server:
        assert server.stdout.readline() == b"ready\n"
        with subprocess.Popen([BUILD / "tools/hotlock-record", "-p", str(server.pid), "--", "sh",
                               "-c", "echo recording; exec sleep 100"], cwd=tmp_path,
                              stdout=subprocess.PIPE, start_new_session=True) as recorder:
            assert recorder.stdout.readline() == b"recording\n"
            server.stdin.write(b"\n")
            assert server.stdout.readline() == b"done\n"
            os.killpg(recorder.pid, signal.SIGINT)
        assert recorder.returncode == 128 + signal.SIGINT
    asleep = waits(tmp_path / "perf.data", "comm", "--strict")
    assert set(asleep) == {"sh", "sleep"} and asleep["sleep"] >= 0.09e9


@pytest.fixture(scope="module")
def postgres(account):
    """Four commits that queue for a slow flush, and a reader of a table that another has locked."""
    home, user = account
    shim = compile_program(home / "slow_flush.so", PROGRAMS / "slow_flush.c", "-shared", "-fPIC",
                           "-fno-omit-frame-pointer")
    (home / "load").write_text("""
        psql -Xqc "begin; lock held; select pg_sleep(0.1)" -c "do 'begin while not exists
            (select from pg_locks where not granted) loop perform pg_sleep(0.01); end loop; end'" \\
            -c "select pg_sleep(0.2)" &
        until psql -XAtc "select mode from pg_locks" | grep -q AccessExclusive; do :; done
        psql -Xqc "select from held"
        touch data/slow; echo "insert into written values (1);" | pgbench -n -f - -c 4 -t 2
        """)
    settings = {**user["env"], "PGHOST": str(home), "PGUSER": "test", "PGDATABASE": "postgres",
                "PATH": f"{postgres_tools()}:{user['env']['PATH']}"}
    done = run("sh", "-ec", f"""
        initdb -D data -U test -A trust --no-locale --no-sync
        trap 'pg_ctl -D data -m immediate stop' EXIT
        LD_PRELOAD={shim} pg_ctl -w -D data -l log -o "-h '' -k {home}" start
        psql -Xqc 'create table held (); create table written (n int)'
        hotlock-record -o pg.data -p $(head -1 data/postmaster.pid) -- sh load
        """, **{**user, "env": settings})
    needs_breakpoints(done)
    return home / "pg.data"


def test_postgresqls_locks_and_processes_have_their_own_names(postgres):
    asleep = waits(postgres, "lock", "--reason", "lock")
    assert asleep["WALWriteLock"] >= 0.2e9 and asleep["relation lock"] >= 0.1e9
    assert "backend" in waits(postgres, "role", "--lock", "WALWrite")
    assert "XLogFlush" in waits(postgres, "symbol", "--lock", "WALWriteLock")


def test_postgresqls_arrays_are_read_from_its_memory(postgres):
    """The counts are those of its source, and for the buffers that of the default setting."""
    notes = postgres.read_bytes().rsplit(b"lock-names=", 1)[1].decode()
    counts = dict(re.findall(r'"(\w+)" 0x\w+ 16 \d+ (\d+)', notes))
    assert counts.items() >= {"ProcArrayLock": "1", "BufferMapping": "128", "LockManager": "16",
                              "WALInsert": "8", "BufferContent": "16384"}.items()
