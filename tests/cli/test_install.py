"""The Debian package, made from a release tarball whose source is then deleted."""

import gzip
import os
import re
import shutil

import pytest

from support.tools import BUILD, ROOT, missing, need, run
from support.user import ordinary_user

COMMANDS = sorted(path.name.removeprefix("hotlock-") for path in BUILD.glob("tools/hotlock-*")
                  if path.is_file())


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    top = tmp_path_factory.mktemp("install")
    if not (ROOT / ".git").exists():
        missing("meson dist needs a git checkout")
    need("dh")
    run(need("git"), "clone", "-q", ROOT, top / "clone")
    run(need("meson"), "setup", "build", cwd=top / "clone")
    run("meson", "dist", "-C", "build", "--no-tests", "--formats", "gztar", cwd=top / "clone")
    shutil.unpack_archive(next((top / "clone/build/meson-dist").glob("*.tar.gz")), top / "source")
    source = next((top / "source").iterdir())
    quick = f"nocheck noopt noautodbgsym {os.environ.get('DEB_BUILD_OPTIONS', '')}"
    run(need("dpkg-buildpackage"), "--build=binary", "--no-sign", cwd=source, timeout=900,
        env={"DEB_BUILD_OPTIONS": quick, "DEB_CFLAGS_APPEND": "-g0"})
    built = shutil.move(next((top / "source").glob("hotlock_*.deb")), top)
    shutil.rmtree(top / "clone")
    shutil.rmtree(top / "source")
    return built


@pytest.fixture(scope="module")
def prefix(package, tmp_path_factory):
    root = tmp_path_factory.mktemp("root")
    run("dpkg-deb", "--extract", package, root)
    return root / "usr"


def test_an_ordinary_user_records_and_reports_with_the_package(package, calls):
    with ordinary_user() as (home, user):
        shutil.rmtree(home / "bin")  # the tools of the build under test
        run("dpkg-deb", "--extract", package, home / "root")
        front = home / "root/usr/bin/hotlock"
        run(front, "record", "--", shutil.copy(calls, home), **user)
        assert re.search(r"% .* calls +leaf", run(front, "report", **user).stdout)
        assert "middle" in run(front, "report", "--callers", "leaf", **user).stdout
        assert "sink" in run(front, "annotate", "perf.data", "leaf", **user).stdout


def test_the_package_has_this_version_and_asks_for_what_it_runs(package, prefix):
    version, depends = (run("dpkg-deb", "--field", package, field).stdout
                        for field in ("Version", "Depends"))
    assert run(prefix / "bin/hotlock", "--version").stdout == f"hotlock {version}"
    assert {"linux-perf", "libpfm4", "libdw1"} <= set(re.split(r"[ ,\n]", depends))


def test_the_package_is_built_with_what_setup_installs():
    wanted = re.search(r"to_build=\((.*?)\)", (ROOT / "tools/setup").read_text(), re.S)[1].split()
    declared = re.findall(r"^ ([\w.+-]+).*,$", (ROOT / "debian/control").read_text(), re.M)
    assert set(wanted) - set(declared) == {"gcc", "libc6-dev", "ninja-build"}  # others bring them


def test_hotlock_lists_every_command(prefix):
    listed = re.findall(r"^  (\w+) ", run(prefix / "bin/hotlock").stdout, re.M)
    assert COMMANDS and set(COMMANDS) <= set(listed)
    manual = manual_page(prefix, "hotlock.1")
    assert [name for name in listed if f"hotlock-{name}" not in manual] == []


def manual_page(prefix, name):
    path = prefix / f"share/man/man{name[-1]}/{name}.gz"
    return gzip.decompress(path.read_bytes()).decode().replace("\\-", "-")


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
                f"--define-variable=prefix={prefix}",
                env={"PKG_CONFIG_LIBDIR": str(description.parent)}).stdout.split()
    run("gcc", "-std=c99", "-Wall", "-Werror", "-pedantic", ROOT / "samples/hot_loads.c", *flags,
        "-o", tmp_path / "example")
    run(need("g++"), "-fsyntax-only", "-Wall", "-Werror", prefix / "include/hotlock.h")
    libraries = {"LD_LIBRARY_PATH": str(description.parents[1])}
    assert "%  leaf+0x" in run(tmp_path / "example", calls_recording, env=libraries).stdout
    assert "No such file" in run(tmp_path / "example", "nothing", env=libraries, status=1).stderr


@pytest.mark.parametrize("command", COMMANDS)
def test_every_flag_is_in_the_manual(prefix, command):
    manual = manual_page(prefix, f"hotlock-{command}.1") + manual_page(prefix, "hotlock.7")
    flags = re.findall(r"^  (?:-., |    )(--[a-z-]+)",
                       run(prefix / f"bin/hotlock-{command}", "--help").stdout, re.M)
    assert flags and [flag for flag in flags if flag not in manual] == []


@pytest.mark.parametrize("words, expected", [
    ("hotlock-report --calle", ["--callers", "--callees", "--caller"]),
    ("hotlock-diff --by image,sy", ["image,symbol"]),
    ("hotlock-annotate --format ht", ["html"]),
    ("hotlock-annotate lea", ["leaf"]),
    ("hotlock-sweep --warm", ["--warmup"]),
    ("hotlock re", ["record", "report"]),
    ("hotlock help an", ["annotate"]),
    ("hotlock report --chi", ["--children"]),
    ("hotlock report --callers midd", ["middle"]),
    ("hotlock diff --by image,sy", ["image,symbol"]),
    ("hotlock annotate lea", ["leaf"]),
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
    ("hotlock ann", "hotlock annotate"),
    ("hotlock report --callers --format mark", "hotlock report --callers --format markdown"),
])
def test_zsh_completion(prefix, typed, completed):
    script = f"""path=({prefix}/bin $path); zmodload zsh/zpty; zpty shell zsh -fi
        zpty -w shell 'fpath=({prefix}/share/zsh/vendor-completions $fpath)'
        zpty -w shell 'autoload compinit; compinit -D -u; bindkey -e'
        zpty -w shell $'{typed}\\t\\C-aecho $((6*7)): \\C-e $((7*7))'
        zpty -r shell output '*42: * 49*'; print -r -- $output"""
    output = run(need("zsh"), "-fc", script, env={"TERM": "xterm"}, timeout=60).stdout
    assert re.search(f"42: {completed},? 49", output)
