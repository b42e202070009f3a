"""Output formats, files and terminals."""

import csv
import io
import json
import os
import pty
import re
import resource
import subprocess

import pytest

from support.perfdata import Recording
from support.tools import BUILD, hotlock, parse_tsv

HOSTILE = [b"tab\there", b"line\nbreak", b"\x1b[31mred", b"=1+1", b"@SUM(A1)", b'quo"te,comma',
           b"pipe|`tick`", b"<b>&amp;", b"back\\slash", b"bad\xff\xc2\x9b", "名前\u202e".encode()]


@pytest.fixture
def hostile(tmp_path):
    recording = Recording()
    for pid, name in enumerate(HOSTILE, 1):
        recording.comm(name, pid)
        recording.sample(1, 100 - pid, pid=pid)
    return recording.save(tmp_path / "data")


def report(path, form, *arguments):
    output = hotlock("report", path, "--by", "comm", "--format", form, *arguments, text=False,
                     env={"LC_ALL": "C.UTF-8"}).stdout.decode()
    assert not re.search("[\0-\b\v-\x1f\x7f-\x9f\u202e]", output)
    return output


def test_tsv_escapes(hostile):
    assert [row["comm"] for row in parse_tsv(report(hostile, "tsv"))] == [
        r"tab\there", r"line\nbreak", r"\x1b[31mred", r"\=1+1", r"\@SUM(A1)", 'quo"te,comma',
        "pipe|`tick`", "<b>&amp;", r"back\\slash", r"bad\xff\xc2\x9b", r"名前\xe2\x80\xae"]


def test_csv_and_json_hold_the_same_rows(hostile):
    rows = list(csv.DictReader(io.StringIO(report(hostile, "csv"))))
    objects = json.loads(report(hostile, "json"))["tables"][0]["rows"]
    assert [row["comm"] for row in rows[3:6]] == ["'=1+1", "'@SUM(A1)", 'quo"te,comma']
    assert [row["comm"].lstrip("'") for row in rows] == [row["comm"] for row in objects]
    assert [float(row["percent"]) for row in rows] == [row["percent"] for row in objects]
    assert [row["samples"] for row in objects] == list(range(99, 99 - len(HOSTILE), -1))


def test_markdown_keeps_its_grid(hostile):
    lines = [line for line in report(hostile, "markdown").split("\n") if line.startswith("|")]
    assert len(lines) == len(HOSTILE) + 2 and "<b>" not in "".join(lines)
    assert {len(re.findall(r"(?<!\\)\|", line)) for line in lines} == {4}


@pytest.mark.parametrize("width", [40, 72])
def test_text_for_mail(hostile, calls_recording, width):
    for command in [["report", hostile, "--by", "comm,pid,tid,cpu,image,symbol"],
                    ["report", calls_recording], ["report", calls_recording, "--callees"],
                    ["annotate", "-i", calls_recording], ["diff", hostile, calls_recording]]:
        text = hotlock(*command, "--width", width, env={"LC_ALL": "C.UTF-8"}).stdout
        assert text.isascii() and max(map(len, text.split("\n"))) <= width, text


def test_output_never_replaces_an_input(hostile, tmp_path):
    before = hostile.read_bytes()
    (tmp_path / "link").symlink_to(hostile)
    for command in (["report", hostile], ["diff", f"a={hostile}", f"b={hostile}"]):
        assert "is an input" in hotlock(*command, "-o", tmp_path / "link", status=1).stderr
    assert hostile.read_bytes() == before


def test_a_failed_write_leaves_the_old_file(hostile, tmp_path):
    out = tmp_path / "out"
    out.write_text("old")
    done = hotlock("report", hostile, "--by", "comm", "-o", out, status=1,
                   preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)))
    assert f"{out}: File too large" in done.stderr
    assert out.read_text() == "old" and sorted(os.listdir(tmp_path)) == ["data", "out"]
    hotlock("report", hostile, "--by", "comm", "--format", "tsv", "-o", out)
    assert out.read_text() == report(hostile, "tsv")


def test_a_full_disk_is_an_error(hostile):
    with open("/dev/full", "w") as full:
        done = subprocess.run([BUILD / "tools/hotlock-report", hostile], stdout=full,
                              stderr=subprocess.PIPE, text=True)
    assert done.returncode == 1 and "No space left" in done.stderr


def on_terminal(*arguments, **environment):
    controller, terminal = pty.openpty()
    subprocess.run([BUILD / "tools/hotlock-report", *arguments], stdout=terminal, check=True,
                   env={**os.environ, "TERM": "xterm", "NO_COLOR": "", **environment})
    os.write(terminal, b"<end>")
    output = b""
    while b"<end>" not in output:
        output += os.read(controller, 1 << 16)
    os.close(terminal)
    os.close(controller)
    return output.decode()


def test_colour_and_pager_only_on_a_terminal(hostile):
    pager = {"PAGER": "sed s/^/paged:/"}
    assert "\x1b[1m" in on_terminal(hostile, **pager) and "paged:" in on_terminal(hostile, **pager)
    assert "\x1b" not in on_terminal(hostile, NO_COLOR="1", **pager)
    assert "paged:" not in on_terminal(hostile, "--stdio", **pager)
    assert not re.search("\x1b|paged:", hotlock("report", hostile, env=pager).stdout)


def test_long_names_keep_the_columns_straight(tmp_path):
    long = "std::map<" + "std::basic_string<char, std::allocator<char> >, " * 8 + "int>::find"
    (tmp_path / "folded").write_text(f"first;{long} 30\nsecond;brief 20\n")
    question = "report", tmp_path / "folded", "--by", "symbol,caller"
    for options in [(), ("--width", 72)]:
        lines = hotlock(*question, *options).stdout.split("\n")
        starts = {line.rindex(word) for line in lines for word in ("caller", "first", "second")
                  if line.endswith(word)}
        assert len(starts) == 1 and starts.pop() < 72
        assert long.replace(" ", "") in "".join(lines).replace(" ", "")
