"""The fields that accesses are given, against programs in which they are known."""

import os
import random
import re
import shutil
from collections import defaultdict

import pytest

from support.binaries import BIAS, addresses, build
from support.perfdata import ADDR, DATA_SRC, EXACT_IP, USER, USUAL, Event, Recording
from support.tools import PROGRAMS, hotlock, need, run, table, total

CASTS = PROGRAMS / "fields_casts.c"
SHARED = ("-shared", "-fPIC", "-nostdlib")
FIXED = ("-fno-pie", "-no-pie", "-static", "-nostdlib", "-Wl,-e,walk")
CLANG_FOR = ("-fuse-ld=lld", "-target")

BUILDS = {
    "gcc": ("gcc", "x86_64", *SHARED),
    "gcc-dwarf4-fixed": ("gcc", "x86_64", "-gdwarf-4", *FIXED),
    "gcc-O0": ("gcc", "x86_64", "-O0", *SHARED),
    "gcc-lto": ("gcc", "x86_64", "-flto", *SHARED),
    "clang": ("clang", "x86_64", *SHARED),
    "clang-dwarf4-fixed": ("clang", "x86_64", "-gdwarf-4", *FIXED),
    "clang-O0": ("clang", "x86_64", "-O0", *SHARED),
    "i386": ("i686-linux-gnu-gcc", "i686", *SHARED),
    "i386-fixed": ("i686-linux-gnu-gcc", "i686", *FIXED),
    "ppc64le-fixed": ("powerpc64le-linux-gnu-gcc", "ppc64le", *FIXED),
    "aarch64": ("aarch64-linux-gnu-gcc", "aarch64", *SHARED),
    "aarch64-fixed": ("aarch64-linux-gnu-gcc", "aarch64", *FIXED),
    "aarch64-clang": ("clang", "aarch64", *CLANG_FOR, "aarch64-linux-gnu", *SHARED),
    "ppc64le": ("powerpc64le-linux-gnu-gcc", "ppc64le", *SHARED),
}

# With two types in one register and no line to tell them apart, there is no answer.
UNDECIDED = {"cast": set()}
UNOPTIMISED = {"inlined": {"Atomic.value"}}
EXCEPTIONS = {name: UNOPTIMISED if "-O0" in flags else UNDECIDED if arch != "x86_64" else {}
              for name, (_, arch, *flags) in BUILDS.items()}


def expected_fields(source):
    cases = re.findall(r"/\* touches:(.*)\*/\nKEEP .*?(\w+)\(", source.read_text())
    return {function: set(fields.split()) for fields, function in cases}


def exact_recording(binary, counts, arch="x86_64"):
    recording = Recording(features={"arch": arch})
    recording.load(binary, BIAS)
    for address, count in counts.items():
        recording.sample(BIAS + address, count, misc=USER | EXACT_IP)
    return recording.save(binary.with_suffix(".data"))


def all_instructions(binary, functions, arch="x86_64"):
    starts = {address: 1 for name, address in addresses(binary).items()
              if name.split(".")[0] in functions}
    return table("annotate", "-i", exact_recording(binary, starts, arch))


def check_fields(binary, source, arch="x86_64", exceptions=None):
    expected, found = expected_fields(source), defaultdict(set)
    for row in all_instructions(binary, expected, arch):
        found[row["symbol"].split(".")[0]] |= {row["field"]} - {""}
    for function, fields in (exceptions or {}).items():
        if found[function] == fields:
            expected[function] = fields
    for function, fields in expected.items():
        optional = {field for field in fields if field.endswith("?")}
        expected[function] = fields - optional
        found[function] -= {field[:-1] for field in optional}
    assert found == expected


@pytest.mark.parametrize("name", BUILDS)
def test_c(tmp_path, name):
    compiler, arch, *flags = BUILDS[name]
    source = PROGRAMS / "fields.c"
    binary = build(tmp_path / "fields", *flags, compiler=compiler, source=source)
    check_fields(binary, source, arch, EXCEPTIONS[name])


@pytest.mark.parametrize("name", BUILDS)
def test_casts_and_variables(tmp_path, name):
    compiler, arch, *flags = BUILDS[name]
    flags = [flag.replace("walk", "global") for flag in flags]
    binary = build(tmp_path / "casts", *flags, compiler=compiler, source=CASTS)
    check_fields(binary, CASTS, arch, {"in_loop": {"offsets[]"}} if arch != "x86_64" else {})


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_classes(tmp_path, compiler):
    source = PROGRAMS / "fields.cc"
    check_fields(build(tmp_path / "fields", *SHARED, compiler=compiler, source=source), source)


@pytest.fixture(scope="module", name="binary")
def fields_binary(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fields")
    return build(folder / "fields", *SHARED, source=PROGRAMS / "fields.c")


@pytest.fixture(scope="module", name="data")
def weighted_recording(binary):
    rows = all_instructions(binary, {"inlined", "padded", "nested", "untyped"})
    at = {row["field"] or row["symbol"]: int(row["address"], 16) for row in rows
          if row["field"] or (row["symbol"], row["kind"]) == ("untyped", "load")}
    return exact_recording(binary, {at["Desc.state"]: 40, at["Desc.flag"]: 30,
                                    at["Desc.inner.value"]: 20, at["untyped"]: 10})


def test_by_field_conserves_samples(data):
    expected = {"Desc.state": 40, "Desc.flag": 30, "Desc.inner.value": 20, "": 10}
    assert total(table("report", data, "--by", "field"), "field") == expected
    assert total(table("report", data, "--by", "stall"), "field") == expected
    assert re.search(r"inlined +100% load +Desc\.state", hotlock("report", data).stdout)


def test_layout(data):
    rows = table("annotate", "-i", data, "--type", "Desc")
    columns = "member", "member_type", "offset", "size", "cacheline", "read_percent", \
        "written_percent"
    assert [" ".join(row[column] for column in columns) for row in rows] == [
        "tag.space int 0 4 0 0 0",
        "tag.block int 4 4 0 0 0",
        "flag char 8 1 0 0 30",
        " hole 9 3 0 0 0",
        "state Atomic 12 4 0 40 0",
        "head struct node * 16 8 0 0 0",
        "counts int[16] 24 64 0 0 0",
        "inner.key long int 88 8 1 0 0",
        "inner.next struct node * 96 8 1 0 0",
        "inner.value long int 104 8 1 20 0",
        "whole long int 112 8 1 0 0",
        "half short int 112 2 1 0 0",
    ]


def test_layout_counts_a_struct_within_another(data):
    rows = table("annotate", "-i", data, "--type", "struct node")
    assert total(rows, "member", "blamed") == {"value": 20}


def test_layout_for_people(data):
    text = hotlock("annotate", "-i", data, "--type", "Desc", "--width", 72).stdout
    assert "Desc in fields, 120 bytes: 90.00% of cpu-clock" in text
    assert "cache line 1: 22.2% (starts within counts)" in text
    wide = hotlock("annotate", "-i", data, "--type", "Desc", "--line-size", 128).stdout
    assert "cache line 0: 100.0%" in wide and "cache line 1" not in wide


def field_addresses(binary, *functions):
    return {row["field"]: int(row["address"], 16) for row in all_instructions(binary, functions)}


def with_pack(data):
    hotlock("pack", data, "-o", data.with_suffix(".hotlock"))
    return data, data.with_suffix(".hotlock")


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_merged_casts(tmp_path, compiler):
    binary = build(tmp_path / "casts", *SHARED, compiler=compiler, source=CASTS)
    rows = all_instructions(binary, {"merged"})
    loads = [row["field"] for row in rows if "8(" in row["instruction"]]
    assert sorted(loads) in ([""], ["page.second", "triple.two"])


def test_casts_need_current_source(tmp_path):
    for source in PROGRAMS.glob("fields_casts.*"):
        shutil.copy(source, tmp_path)
    binary = build(tmp_path / "casts", *SHARED, source=tmp_path / CASTS.name)
    functions = "by_macro", "by_typedef", "global"
    assert set(field_addresses(binary, *functions)) == {"", "page.upper", "page.checksum",
                                                        "counter"}
    later = binary.stat().st_mtime + 10
    os.utime(tmp_path / "fields_casts.h", (later, later))
    assert set(field_addresses(binary, *functions)) == {"", "page.checksum", "counter"}
    os.utime(tmp_path / CASTS.name, (later, later))
    assert set(field_addresses(binary, *functions)) == {"", "counter"}


@pytest.mark.parametrize("text", [
    "".join(f"#define M{n} M{n + 1} M{n + 1}\n" for n in range(40)) + "M0",
    "#define F(x) x x x x\n" + "F(" * 200 + "p" + ")" * 200,
    "(" * 4000, "*&" * 2000, "if(" * 1300, "p[" * 2000, "#define A(\nA(\" ' /* ## #",
], ids=["doubling", "arguments", "parentheses", "stars", "keywords", "subscripts", "unfinished"])
def test_unreasonable_source(tmp_path, text):
    source = tmp_path / "program.c"
    source.write_text("\n" * 50 + "long get(void *p) { return ((long *)p)[1]; }\n")
    binary = build(tmp_path / "program", *SHARED, source=source)
    source.write_text("\n" * (50 - text.count("\n")) + text)
    os.utime(source, (1, 1))
    assert set(field_addresses(binary, "get")) == {""}


SWITCH = """
void a(void), b(void), c(void), d(void), e(void), f(void), (*calls[8])(void);
int choose(unsigned n) {
    switch (n) {
    case 0: a(); break; case 1: b(); break; case 2: c(); break;
    case 3: d(); break; case 4: e(); break; case 5: f(); break;
    }
    return 1;
}
void tail_call(long n) { calls[n](); }
"""


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_switch_table(tmp_path, compiler):
    source = tmp_path / "switch.c"
    source.write_text(SWITCH)
    binary = build(tmp_path / "switch", *SHARED, compiler=compiler, source=source)
    assert set(field_addresses(binary, "choose")) == {"", "[switch table]"}
    assert set(field_addresses(binary, "tail_call")) == {"", "calls[]"}


def test_by_field_keeps_no_access_apart(tmp_path):
    binary = build(tmp_path / "casts", *SHARED, source=CASTS)
    at = field_addresses(binary, "by_macro", "global", "element")
    rows = all_instructions(binary, {"trap_size"})
    unnamed = next(int(row["address"], 16) for row in rows if "8(" in row["instruction"])
    shift = next(int(row["address"], 16) for row in rows if row["instruction"].startswith("shl"))
    data = exact_recording(binary, {at["page.upper"]: 6, at["counter"]: 5, at["numbers[]"]: 4,
                                    unnamed: 3, shift: 2, 1 << 40: 1})
    for path in with_pack(data):
        assert total(table("report", path, "--by", "field"), "field") == {
            "page.upper": 6, "counter": 5, "numbers[]": 4, "": 3, "[no access]": 2,
            "[unknown code]": 1}


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_nested_classes(tmp_path, compiler):
    binary = build(tmp_path / "fields", *SHARED, compiler=compiler, source=PROGRAMS / "fields.cc")
    at = field_addresses(binary, "index_key", "queue_payload", "method", "in_template")
    data = exact_recording(binary, {at["Node.key"]: 3, at["Node.payload"]: 5, at["Square.edge"]: 2,
                                    at["Handle<store::Counted>.pointer"]: 1})
    for path in with_pack(data):
        for name, expected in {"Index::Node": {"key": 3}, "Queue::Node": {"payload": 5},
                               "Node": {"payload": 5}, "Square": {"edge": 2},
                               "store::Square": {"edge": 2}, "Handle": {"pointer": 1}}.items():
            rows = table("annotate", "-i", path, "--type", name)
            assert total(rows, "member", "blamed") == expected
        assert "Queue::Node (16 bytes, 5 samples), Index::Node (16 bytes, 3 samples)" in hotlock(
            "annotate", "-i", path, "--type", "Node").stderr
        for name in "::Node", "dex::Node":
            hotlock("annotate", "-i", path, "--type", name, status=1)
    unsampled = exact_recording(binary, {at["Square.edge"]: 1})
    rows = table("annotate", "-i", unsampled, "--type", "Index::Node")
    assert [(row["type"], row["member"]) for row in rows] == [("Index::Node", "key"),
                                                              ("Index::Node", "payload")]


def test_structs_of_one_name_and_size(tmp_path):
    for name in "left", "right":
        (tmp_path / f"{name}.c").write_text(f"""struct state {{ long {name}; }};
            long get_{name}(struct state *state) {{ return state->{name}; }}""")
    binary = build(tmp_path / "both", *SHARED, tmp_path / "left.c", source=tmp_path / "right.c")
    at = field_addresses(binary, "get_left", "get_right")
    for path in with_pack(exact_recording(binary, {at["state.left"]: 2, at["state.right"]: 7})):
        for functions, expected in ([], {"right": 7}), (["get_left"], {"left": 2}):
            rows = table("annotate", "-i", path, "--type", "state", *functions)
            assert total(rows, "member", "blamed") == expected


HEAP = 0x7000_0000


def accessing(binary, *samples):
    """From (instruction, thread, offset in the heap or None, count)."""
    recording = Recording([Event(fields=USUAL | ADDR | DATA_SRC)])
    recording.load(binary, BIAS)
    recording.mmap("//anon", HEAP, 0x1000, data=True)
    for instruction, tid, offset, count in samples:
        recording.sample(BIAS + instruction, count, tid=tid, misc=USER | EXACT_IP,
                         address=0 if offset is None else HEAP + offset, source=2)
    return recording.save(binary.with_name("accesses.data"))


def test_pointer_to_an_embedded_struct(binary):
    at = field_addresses(binary, "padded", "walk", "static_struct")
    in_pool = field_addresses(binary, "global_array")["node.value"]
    data = accessing(binary, (at["Desc.flag"], 100, None, 4), (at["node.key"], 100, None, 5),
                     (in_pool, 100, None, 1))
    for path in with_pack(data):
        rows = table("annotate", "-i", path, "--type", "Desc")
        assert total(rows, "member", "blamed") == {"flag": 4}
        assert total(rows, "member", "perhaps_percent") == {"inner.key": 50}
        assert "Not counted: 50.00%" in hotlock("annotate", "-i", path, "--type", "Desc").stdout


def test_addresses_place_an_embedded_struct(binary):
    at = field_addresses(binary, "padded", "walk")
    data = accessing(binary, (at["Desc.flag"], 100, 8, 4), (at["node.key"], 100, 88, 5),
                     (at["node.key"], 100, 512, 1))
    for path in with_pack(data):
        rows = table("annotate", "-i", path, "--type", "Desc")
        assert total(rows, "member", "blamed") == {"flag": 4, "inner.key": 5}
        assert total(rows, "member", "perhaps_percent") == {"inner.key": 10}


def threads_by_member(path):
    columns = "readers writers addresses address_readers address_writers neighbours".split()
    return {row["member"]: " ".join(row[column] for column in columns).strip()
            for row in table("annotate", "-i", path, "--type", "Desc") if float(row["blamed"])}


def test_threads_of_members(binary):
    at = field_addresses(binary, "padded", "anonymous", "inlined")
    flag, half, state = at["Desc.flag"], at["Desc.half"], at["Desc.state"]
    # Each thread writes the flag of its own object, and two write one half. One reads all states.
    samples = [(flag, 101, 8, 2), (flag, 102, 264, 2), (flag, 103, 520, 2), (half, 101, 112, 1),
               (half, 102, 112, 1), (state, 101, 12, 1), (state, 101, 268, 1), (state, 101, 524, 1)]
    for path in with_pack(accessing(binary, *samples)):
        assert threads_by_member(path) == {"flag": "0 3 3 0 1 0", "half": "0 2 1 0 2 0",
                                           "state": "1 0 3 1 0 1"}
        assert "cannot be told" not in hotlock("annotate", "-i", path, "--type", "Desc").stdout
    blind = accessing(binary, *((where, tid, None, count) for where, tid, _, count in samples))
    assert threads_by_member(blind) == {"flag": "0 3", "half": "0 2", "state": "1 0"}
    assert "cannot be told" in hotlock("annotate", "-i", blind, "--type", "Desc").stdout


def test_unknown_type(data):
    assert "near matches: Desc" in hotlock("annotate", "-i", data, "--type", "desc",
                                           status=1).stderr


def test_without_debug_information(tmp_path):
    binary = build(tmp_path / "bare", *SHARED, "-g0", source=PROGRAMS / "fields.c")
    assert {row["field"] for row in all_instructions(binary, {"walk"})} == {""}
    done = hotlock("annotate", "-i", binary.with_suffix(".data"), "--type", "node", status=1)
    assert "build with -g" in done.stderr


@pytest.mark.parametrize("rounds", [25, pytest.param(600, marks=pytest.mark.full)])
def test_damaged_debug_information(tmp_path, binary, rounds):
    headers = run(need("readelf"), "-SW", binary).stdout
    sections = re.findall(r"\.debug_(?:info|loclists) +\w+ +\w+ (\w+) (\w+)", headers)
    damaged = tmp_path / "damaged"
    damaged.write_bytes(binary.read_bytes())
    all_instructions(damaged, expected_fields(PROGRAMS / "fields.c"))
    chance = random.Random(rounds)
    for _ in range(rounds):
        content = bytearray(binary.read_bytes())
        for start, size in chance.choices(sections, k=6):
            content[int(start, 16) + chance.randrange(int(size, 16))] = chance.randrange(256)
        damaged.write_bytes(content)
        data = damaged.with_suffix(".data")
        assert table("annotate", "-i", data)
        assert hotlock("annotate", "-i", data, "--type", "Desc", status=None).returncode in (0, 1)
