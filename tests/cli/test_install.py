"""An installed hotlock, made from a release tarball whose source is then deleted."""

import re
import shutil

import pytest

from support.tools import ROOT, missing, need, run

COMMANDS = ["record", "report", "annotate", "diff", "pack", "sweep"]


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    top = tmp_path_factory.mktemp("install")
    if not (ROOT / ".git").exists():
        missing("meson dist needs a git checkout")
    run(need("git"), "clone", "-q", ROOT, top / "clone")
    run(need("meson"), "setup", "build", cwd=top / "clone")
    run("meson", "dist", "-C", "build", "--no-tests", "--formats", "gztar", cwd=top / "clone")
    shutil.unpack_archive(next((top / "clone/build/meson-dist").glob("*.tar.gz")), top / "source")
    source = next((top / "source").iterdir())
    run("meson", "setup", "build", "--prefix", top / "first", "--buildtype=plain",
        "-Dtests=disabled", cwd=source)
    run("meson", "install", "-C", "build", cwd=source)
    shutil.rmtree(top / "clone")
    shutil.rmtree(top / "source")
    return top / "first"


def test_the_tools_run_from_anywhere(prefix, calls_recording, tmp_path):
    moved = shutil.copytree(prefix, tmp_path / "moved", symlinks=True)
    assert "leaf" in run(moved / "bin/hotlock-report", calls_recording).stdout
    page = run(moved / "bin/hotlock-report", calls_recording, "--format", "html").stdout
    assert "<script" in page
    assert str(moved) in run("ldd", moved / "bin/hotlock-report").stdout


def test_only_the_header_is_exported(prefix):
    symbols = run("nm", "-D", "--defined-only", next(prefix.rglob("libhotlock.so"))).stdout
    header = (prefix / "include/hotlock.h").read_text()
    declared = re.findall(r"^HL_API .*?(hl_\w+)\(", header, re.M)
    assert sorted(re.findall(r" [^A] (\w+)", symbols)) == sorted(declared)


def test_the_example_builds_against_it(prefix, calls_recording, tmp_path):
    description = next(prefix.rglob("hotlock.pc"))
    flags = run(need("pkg-config"), "--cflags", "--libs", "hotlock",
                env={"PKG_CONFIG_LIBDIR": str(description.parent)}).stdout.split()
    run("gcc", "-std=c99", "-Wall", "-Werror", "-pedantic", ROOT / "samples/hot_loads.c", *flags,
        "-o", tmp_path / "example")
    run(need("g++"), "-fsyntax-only", "-Wall", "-Werror", prefix / "include/hotlock.h")
    libraries = {"LD_LIBRARY_PATH": str(description.parents[1])}
    assert "%  leaf+0x" in run(tmp_path / "example", calls_recording, env=libraries).stdout
    assert "No such file" in run(tmp_path / "example", "nothing", env=libraries, status=1).stderr


@pytest.mark.parametrize("command", COMMANDS)
def test_every_flag_is_in_the_manual(prefix, command):
    pages = [prefix / f"share/man/man1/hotlock-{command}.1", prefix / "share/man/man7/hotlock.7"]
    manual = "".join(page.read_text() for page in pages).replace("\\-", "-")
    flags = re.findall(r"^  (?:-., |    )(--[a-z-]+)",
                       run(prefix / f"bin/hotlock-{command}", "--help").stdout, re.M)
    assert flags and [flag for flag in flags if flag not in manual] == []


@pytest.mark.parametrize("words, expected", [
    ("hotlock-report --calle", ["--callers", "--callees", "--caller"]),
    ("hotlock-diff --by image,sy", ["image,symbol"]),
    ("hotlock-annotate --format ht", ["html"]),
    ("hotlock-annotate lea", ["leaf"]),
    ("hotlock-sweep --warm", ["--warmup"]),
])
def test_bash_completion(prefix, calls_recording, words, expected):
    command, *_, previous, word = [words.split()[0], *words.split()]
    script = f"""PATH={prefix}/bin:$PATH; . {prefix}/share/bash-completion/completions/{command}
        COMP_WORDS=({words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        _hotlock {command} {word} {previous}; echo "${{COMPREPLY[@]}}" """
    assert run("bash", "-c", script, cwd=calls_recording.parent).stdout.split() == expected


@pytest.mark.parametrize("typed, completed", [
    ("hotlock-report --sugg", "hotlock-report --suggest"),
    ("hotlock-diff --format mark", "hotlock-diff --format markdown"),
    ("hotlock-report --by image,cach", "hotlock-report --by image,cacheline"),
])
def test_zsh_completion(prefix, typed, completed):
    script = f"""path=({prefix}/bin $path); zmodload zsh/zpty; zpty shell zsh -fi
        zpty -w shell 'fpath=({prefix}/share/zsh/site-functions $fpath)'
        zpty -w shell 'autoload compinit; compinit -D -u; bindkey -e'
        zpty -w shell $'{typed}\\t\\C-aecho $((6*7)): \\C-e $((7*7))'
        zpty -r shell output '*42: * 49*'; print -r -- $output"""
    output = run(need("zsh"), "-fc", script, env={"TERM": "xterm"}, timeout=60).stdout
    assert re.search(f"42: {completed},? 49", output)
