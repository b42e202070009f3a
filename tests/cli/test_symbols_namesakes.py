"""Different functions and lines never share a row, and one function keeps one name."""

import gzip
import re
import shutil
from collections import Counter

import pytest

from support.binaries import BIAS, addresses, build, instructions, recording_of, report
from support.perfdata import CALLCHAIN, CONTEXT_USER, KERNEL, USUAL, Event, Recording
from support.tools import hotlock, need, run, table, total

UNIT = """\
static inline __attribute__((always_inline)) void step(volatile long *p) { *p += %(mark)d; }
%(linkage)s __attribute__((noinline)) void helper(volatile long *p) { step(p); *p *= 3; }
void (*volatile use_%(mark)d)(volatile long *) = helper;
"""
MARKS = {"x/util.c": 0x111, "y/util.c": 0x222, "other.c": 0x333}
HELPERS = {"helper (x/util.c)": 1, "helper (y/util.c)": 2, "helper (other.c)": 3}


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def program(folder, *flags, files=tuple(MARKS), compiler="gcc", external=None):
    """Each file has a `helper`, and a `step` inlined in it that adds the file's own constant."""
    sources = [write(folder / name, UNIT % {"mark": MARKS[name],
                                            "linkage": "" if name == external else "static"})
               for name in files]
    objects = [source.with_suffix(".o") for source in sources]
    for source, output in zip(sources, objects):
        run(need(compiler), "-O2", "-g", *flags, "-w", "-c", source.name, "-o", output,
            cwd=source.parent)
    uses = "".join(f"extern void (*volatile use_{MARKS[name]})(volatile long *); "
                   f"use_{MARKS[name]}(&n); " for name in files)
    main = write(folder / "main.c", f"long n; int main(void) {{ {uses} }}")
    return build(folder / "program", *objects, *flags, source=main, compiler=compiler)


def marked(binary, mark):
    """The address of the instruction that adds a constant."""
    code = run(need("objdump"), "-d", binary).stdout
    return int(re.search(rf"(\w+):.*\tadd\w* +\${mark:#x},", code)[1], 16)


def sampled(binary, files=tuple(MARKS)):
    """1, 2 and 3 samples in the three files."""
    samples = [marked(binary, MARKS[name]) for name in files for _ in range(MARKS[name] >> 8)]
    return recording_of(binary, samples).save(binary.with_name("perf.data"))


def packed(data):
    hotlock("pack", data, "-o", data.with_suffix(".hotlock"))
    return data.with_suffix(".hotlock")


@pytest.fixture(scope="module", params=["recording", "pack"])
def data(request, tmp_path_factory):
    recording = sampled(program(tmp_path_factory.mktemp("program")))
    return packed(recording) if request.param == "pack" else recording


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", []), ("gcc", ["-gdwarf-4"]), ("gcc", ["-gdwarf64"]), ("gcc", ["-gz=zlib-gnu"]),
    ("gcc", ["-gz"]), ("gcc", ["-gsplit-dwarf"]), ("gcc", ["-fuse-ld=mold"]), ("gcc", ["-flto"]),
    ("clang", []), ("clang", ["-gdwarf-4", "-fuse-ld=lld"]), ("clang", ["-gsplit-dwarf"])])
def test_functions_lines_and_inlined_functions(tmp_path, monkeypatch, compiler, flags):
    monkeypatch.chdir(tmp_path)  # clang writes a .dwo file there
    recording = sampled(program(tmp_path, *flags, compiler=compiler))
    for data in recording, packed(recording):
        names = report(data)[0]
        assert {re.sub(r"\.lto_priv\.\d", "", name): n for name, n in names.items()} == HELPERS
        assert report(data, "--raw", key="line")[0] == {
            "x/util.c:1": 1, "y/util.c:1": 2, "other.c:1": 3}
        assert report(data, "--inline")[0] == {
            name.replace("helper", "step"): n for name, n in HELPERS.items()}


def test_every_view(data):
    for view in [], ["--callers"], ["--callees"]:
        assert total(table("report", data, *view), "symbol") == HELPERS
    assert total(table("annotate", "-i", data), "symbol") == HELPERS
    assert {name.split("+")[0] for name in report(data, key="stall")[0]} == set(HELPERS)
    assert sorted(hotlock("report", data, "--format", "folded").stdout.splitlines()) == sorted(
        f"{name} {count}" for name, count in HELPERS.items())
    pprof = gzip.decompress(hotlock("report", data, "--format", "pprof", text=False).stdout)
    page = hotlock("report", data, "--format", "html").stdout.replace("\\/", "/")
    assert all(name.encode() in pprof and name in page for name in HELPERS)
    assert "x/util.c:1" in hotlock("annotate", "-i", data, "helper (x/util.c)").stdout


@pytest.mark.parametrize("asked, names", [
    ("helper", list(HELPERS)), ("*per", list(HELPERS)),
    ("helper (y/util.c)", ["helper (y/util.c)"])])
def test_asking_by_name(data, asked, names):
    wanted = {name: HELPERS[name] for name in names}
    assert report(data, "--symbol", asked)[0] == wanted
    assert total(table("report", data, "--callers", "--symbol", asked), "symbol") == wanted
    assert total(table("annotate", "-i", data, asked), "symbol") == wanted


def test_names_do_not_depend_on_samples(tmp_path):
    recording = sampled(program(tmp_path), ["y/util.c"])
    for data in recording, packed(recording):
        [row] = table("report", data, "--by", "stack,line", "--inline", "--raw")
        assert (row["stack"], row["line"]) == ("helper (y/util.c);step (y/util.c)", "y/util.c:1")


def test_unique_names_are_plain(tmp_path):
    data = sampled(program(tmp_path, files=["x/util.c"]), ["x/util.c"])
    [row] = table("report", data, "--by", "stack,line", "--inline", "--raw")
    assert (row["stack"], row["line"]) == ("helper;step", "util.c:1")


def test_without_debug_information(tmp_path):
    assert report(sampled(program(tmp_path, "-g0")))[0] == {
        "helper (util.c #1)": 1, "helper (util.c #2)": 2, "helper (other.c)": 3}


def test_global_beside_static(tmp_path):
    files = ["x/util.c", "other.c"]
    assert report(sampled(program(tmp_path, files=files, external="other.c"), files))[0] == {
        "helper (util.c)": 1, "helper (global)": 3}


OVERLOADS = """
#define KEPT __attribute__((noinline, used))
volatile long n;
namespace ns {
struct Box { KEPT Box(int); KEPT Box(char *); KEPT virtual ~Box();
             KEPT int get(); KEPT int get() const;
             KEPT void operator()(int); KEPT void operator()(long, long); KEPT void alone(int); };
Box::Box(int) { n += 1; }
Box::Box(char *) { n += 2; }
Box::~Box() { n += 3; }
int Box::get() { return n + 4; }
int Box::get() const { return n + 5; }
void Box::operator()(int) { n += 6; }
void Box::operator()(long, long) { n += 7; }
void Box::alone(int) { n += 8; }
template <class T> KEPT T twice(T value) { return value + n; }
template <class T> KEPT T twice(T value, T more) { return value * more; }
template int twice(int);
template int twice(int, int);
}
static inline __attribute__((always_inline)) void add(int) { n += 0x111; }
static inline __attribute__((always_inline)) void add(double) { n += 0x222; }
int main() { add(1); add(1.0); }
"""


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_overloads(tmp_path, compiler):
    binary = build(tmp_path / "program", source=write(tmp_path / "box.cc", OVERLOADS),
                   compiler=compiler)
    listed = run(need("nm"), "-C", "--defined-only", binary).stdout
    theirs = {int(address, 16): name
              for address, name in re.findall(r"^(\w+) [TW] (?:int )?(ns::.*)", listed, re.M)}
    recording = recording_of(binary, theirs).save(tmp_path / "perf.data")
    wanted = Counter(re.sub(r"(alone|~Box)\(.*", r"\1", name) for name in theirs.values())
    for data in recording, packed(recording):
        assert report(data)[0] == wanted
        assert set(report(data, "--symbol", "ns::Box::get")[0]) == {
            "ns::Box::get()", "ns::Box::get() const"}
        assert len(report(data, "--symbol", "ns::Box::operator()")[0]) == 2
        assert len(report(data, "--symbol", "ns::Box::operator()(long, long)")[0]) == 1
    inlined = recording_of(binary, [marked(binary, 0x111), marked(binary, 0x222)])
    # gcc leaves no mangled name for a static function that is always inlined.
    assert set(report(inlined.save(recording), "--inline")[0]) in (
        {"add(int)", "add(double)"}, {"add (#1)", "add (#2)"})


def test_clones_go_with_their_function(tmp_path):
    text = ("void abort(void); __attribute__((noinline)) static void check(long n) "
            "{ if (n < %d) abort(); }\nvoid (*use%d)(long) = check;\n")
    a, b = (write(tmp_path / f"{name}.c", text % (n, n)) for n, name in enumerate("ab"))
    binary = build(tmp_path / "libcheck.so", "-shared", "-fPIC", b, source=a)
    rows = [line.split() for line in run("nm", binary).stdout.splitlines() if " check" in line]
    data = recording_of(binary, [int(row[0], 16) for row in rows]).save(tmp_path / "perf.data")
    assert set(report(data)[0]) == {
        f"check{part} ({name}.c)" for part in ("", ".cold") for name in "ab"}
    assert set(total(table("annotate", "-i", data, "check (b.c)"), "symbol")) == {
        "check (b.c)", "check.cold (b.c)"}


def test_instances_of_a_rust_function(tmp_path):
    hashes = ["h0123456789abcdef", "hfedcba9876543210"]
    symbols = [f"_ZN4demo4spin17{digits}E" for digits in hashes]
    binary = build(tmp_path / "program", f"-Dhot_function={symbols[0]}",
                   f"-Dprivate_function={symbols[1]}")
    data = recording_of(binary, [addresses(binary)[name] for name in symbols])
    assert set(report(data.save(tmp_path / "perf.data"))[0]) == {
        f"demo::spin ({digits})" for digits in hashes}


def test_versions_of_a_function(tmp_path):
    source = write(tmp_path / "lib.c",
                   'int old(int n) { return n; } int new(int n) { return -n; }\n'
                   '__asm__(".symver old,api@V1; .symver new,api@@V2");')
    script = write(tmp_path / "versions", "V1 { global: api; local: *; }; V2 {} V1;")
    binary = build(tmp_path / "libapi.so", "-shared", "-fPIC", f"-Wl,--version-script={script}",
                   source=source)
    at = addresses(binary)
    run("strip", binary)
    data = recording_of(binary, [at["old"], at["new"], at["new"]]).save(tmp_path / "perf.data")
    assert report(data)[0] == {"api (old version)": 1, "api": 2}


def test_kernel_functions(tmp_path):
    text = 0xffffffff81000000
    names = ["_text", "show", "unique", "show", "_etext"]
    kallsyms = write(tmp_path / "kallsyms",
                     "".join(f"{text + 16 * n:x} t {name}\n" for n, name in enumerate(names)))
    recording = Recording()
    recording.mmap("[kernel.kallsyms]_text", text, 0x1000, text, pid=-1)
    for n in 1, 2, 3:
        recording.sample(text + 16 * n, n, misc=KERNEL)
    assert report(recording.save(tmp_path / "perf.data"), "--kallsyms", kallsyms)[0] == {
        "show (#1)": 1, "unique": 2, "show (#2)": 3}


def test_one_line_in_two_images(tmp_path):
    binary = program(tmp_path, files=["x/util.c"])
    source = write(tmp_path / "y/util.c", UNIT % {"mark": 0x222, "linkage": "static"})
    library = build(tmp_path / "libutil.so", "-shared", "-fPIC", source=source)
    recording = recording_of(library, [marked(library, 0x222)] * 2)
    recording.load(binary, BIAS, pid=101)
    recording.sample(BIAS + marked(binary, 0x111), pid=101)
    data = recording.save(tmp_path / "perf.data")
    for profile in data, packed(data):
        assert report(profile, "--raw", key="line")[0] == {
            "util.c:1": 1, "util.c:1 (libutil.so)": 2}
    folded = hotlock("report", data, "--raw", "--by", "line", "--format", "folded").stdout
    assert "util.c:1 (libutil.so) 2" in folded


def test_lines_of_text(tmp_path):
    text = write(tmp_path / "report.txt",
                 "samples  %        linenr info                 symbol name\n"
                 "30       50.0000  /src/x/util.c:1             one\n"
                 "20       33.3333  /src/y/util.c:1             two\n"
                 "10       16.6667  /src/y/alone.c:1            three\n")
    assert report(text, key="line")[0] == {"x/util.c:1": 30, "y/util.c:1": 20, "alone.c:1": 10}


def test_inlined_function_goes_with_the_blamed_line(tmp_path):
    source = write(tmp_path / "walk.c",
                   "static inline long fetch(volatile long *p) { return *p; }\n"
                   "static inline long scale(long n) { return n * n; }\n"
                   "__attribute__((noinline)) long walk(long *p) { return scale(fetch(p)); }\n"
                   "int main(int argc, char **argv) { return walk((long *)argv) > 1; }\n")
    binary = build(tmp_path / "program", source=source)
    recording = Recording([Event(fields=USUAL | CALLCHAIN)])
    recording.load(binary, BIAS)
    code = run("objdump", "-d", "--disassemble=main", binary).stdout
    after_call = int(re.search(r"call.*<walk>\n +(\w+):", code)[1], 16)
    for address in instructions(binary, "walk"):
        recording.sample(BIAS + address, chain=[CONTEXT_USER, BIAS + address, BIAS + after_call])
    recording.sample(BIAS + after_call, chain=[CONTEXT_USER, BIAS + after_call])
    data = recording.save(tmp_path / "perf.data")
    stacks = {"walk.c:1": "main;walk;fetch", "walk.c:2": "main;walk;scale", "walk.c:3": "main;walk",
              "walk.c:4": "main"}
    for profile in data, packed(data):
        for options in [], ["--raw"]:
            rows = table("report", profile, "--inline", "--by", "symbol,line,stack", *options)
            assert {"walk.c:1", "walk.c:2"} <= {row["line"] for row in rows}
            for row in rows:
                assert row["stack"] == stacks[row["line"]]
                assert row["symbol"] == row["stack"].split(";")[-1]


def shares(*arguments):
    """For each function, its per cent in the two variants; and the messages."""
    rows = table("diff", *arguments)
    return ({row["symbol"]: (round(float(row["base"] or 0)), round(float(row["value"] or 0)))
             for row in rows if row["symbol"]}, hotlock("diff", *arguments).stderr)


def test_rows_of_two_builds_meet(tmp_path):
    base = sampled(program(tmp_path / "base"))
    other = sampled(program(tmp_path / "other", "-O1", files=list(MARKS)[::-1]),
                    ["x/util.c", "other.c"])
    assert shares(base, other)[0] == {"helper (x/util.c)": (17, 25), "helper (y/util.c)": (33, 0),
                                      "helper (other.c)": (50, 75)}
    done = hotlock("diff", base, other, "--annotate", "helper")
    assert f"{MARKS[re.search(r'this is helper .(.*).', done.stderr)[1]]:#x}" in done.stdout
    assert "0x111" in hotlock("diff", base, other, "--annotate", "helper (x/util.c)").stdout
    lines = table("diff", base, other, "--by", "line", "--raw")
    assert {row["line"] for row in lines} - {""} == {"x/util.c:1", "y/util.c:1", "other.c:1"}
    assert shares(base, other, "--group", "all=helper")[0] == {"all": (100, 100)}


@pytest.mark.parametrize("form", [lambda data: data, packed], ids=["recording", "pack"])
def test_namesake_in_one_build_only(tmp_path, form):
    both = ["x/util.c", "other.c"]
    base = form(sampled(program(tmp_path / "base", files=["other.c"]), ["other.c"]))
    other = form(sampled(program(tmp_path / "other", files=both), both))
    assert shares(base, other)[0] == {"helper (other.c)": (100, 75), "helper (util.c)": (0, 25)}
    assert shares(base, other, "--symbol", "helper (other.c)")[0] == {"helper (other.c)": (100, 75)}


def test_namesakes_that_text_cannot_tell_apart(tmp_path):
    data = sampled(program(tmp_path))
    text = write(tmp_path / "folded.txt", "helper 5\n")
    rows, messages = shares(text, shutil.copy(data, tmp_path / "other.data"))
    assert rows == {"helper": (100, 100)} and "they share a row" in messages
