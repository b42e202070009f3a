"""The right name and line, however a program was built."""

import random
import re
import shutil
from collections import Counter

import pytest

from support.binaries import SOURCE, addresses, build, instructions, recording_of, report
from support.tools import PROGRAMS, need, record, run, table

HOT_LINE = next(n for n, line in enumerate(SOURCE.read_text().splitlines(), 1)
                if "the hot line" in line)


def split_off(binary):
    debug = binary.with_suffix(".debug")
    run("objcopy", "--only-keep-debug", "--compress-debug-sections", binary, debug)
    run("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", binary)
    return debug


def share_with_dwz(section, *flags):
    def share(binary):
        twin = shutil.copy(binary, binary.with_name("twin"))
        run(need("dwz"), *flags, "-m", binary.with_name("common"), "-r", binary, twin)
        assert section in run("readelf", "-SW", binary).stdout
    return share


def compress(method):
    return lambda binary: run("objcopy", f"--compress-debug-sections={method}", binary)


MODES = {  # the compiler, its flags, and what is done to the result
    "pie": ("gcc", ["-pie"], None),
    "fixed": ("gcc", ["-no-pie"], None),
    "static": ("gcc", ["-static"], None),
    "lld": ("gcc", ["-fuse-ld=lld"], None),
    "mold": ("gcc", ["-fuse-ld=mold"], None),
    "clang": ("clang", [], None),
    "clang-lto": ("clang", ["-flto", "-fuse-ld=lld"], None),
    "lto": ("gcc", ["-flto"], None),
    "gc-sections": ("gcc", ["-ffunction-sections", "-Wl,--gc-sections"], None),
    "dwarf-4": ("gcc", ["-gdwarf-4"], None),
    "split-dwarf": ("gcc", ["-gsplit-dwarf"], None),
    "split-dwarf-4": ("gcc", ["-gsplit-dwarf", "-gdwarf-4"], None),
    "zlib": ("gcc", [], compress("zlib")),
    "zlib-gnu": ("gcc", [], compress("zlib-gnu")),
    "zstd": ("gcc", [], compress("zstd")),
    "debuglink": ("gcc", [], split_off),
    "debuglink-by-checksum": ("gcc", ["-Wl,--build-id=none"], split_off),
    "dwz": ("gcc", [], share_with_dwz(".gnu_debugaltlink")),
    "dwz-5": ("gcc", [], share_with_dwz(".debug_sup", "-5")),
}


def hot_address(binary):
    """An instruction of the hot line, which is inlined into hot_function."""
    code = run(need("objdump"), "-d", "--disassemble=hot_function", binary).stdout
    return int(re.search(r"(\w+):.*\tmov +%\w+,0x\w+\(%rip\)", code)[1], 16)


def build_in_mode(folder, mode):
    compiler, flags, finish = MODES[mode]
    binary = build(folder / "program", *flags, compiler=compiler)
    address = hot_address(binary)
    if finish:
        finish(binary)
    return binary, address


@pytest.mark.parametrize("mode", MODES)
def test_function_line_and_inlining(tmp_path, mode):
    binary, address = build_in_mode(tmp_path, mode)
    data = recording_of(binary, [address]).save(tmp_path / "perf.data")
    [row] = table("report", data, "--by", "symbol,line", "--raw")
    assert row["symbol"] == "hot_function"
    assert row["line"].endswith(f"symbols.c:{HOT_LINE}")
    [stack] = report(data, "--inline", key="stack")[0]
    assert "step" in stack and "hot_function" in stack


@pytest.mark.parametrize("mode", [mode if mode in ("lld", "mold") else
                                  pytest.param(mode, marks=pytest.mark.full) for mode in MODES])
def test_hot_function_of_a_real_run(tmp_path, mode):
    binary, _ = build_in_mode(tmp_path, mode)
    data = record(tmp_path / "perf.data", binary, 60_000_000)
    assert report(data, "--image", "program")[0].most_common(1)[0][0] == "hot_function"


@pytest.mark.parametrize("machine, abi, form", [
    ("i386", "-m32", "elf32-i386"), ("powerpc64", "-mabi=elfv2", "elf64-big")])
def test_zstd_in_another_class_or_byte_order(tmp_path, machine, abi, form):
    source = tmp_path / "walk.c"
    source.write_text("int walk(int *p) { return *p; }\n"
                      + "".join(f"int variable_{n};\n" for n in range(50)))
    binary = build(tmp_path / "walk", "-target", f"{machine}-linux-gnu", abi, "-shared", "-fPIC",
                   "-nostdlib", "-fuse-ld=lld", compiler="clang", source=source)
    run("objcopy", "-I", form, "--compress-debug-sections=zstd", binary)
    assert "ZSTD" in run("readelf", "-t", binary).stdout
    data = recording_of(binary, [addresses(binary)["walk"]]).save(tmp_path / "perf.data")
    assert report(data, "--raw", key="line")[0] == {"walk.c:1": 1}


@pytest.mark.parametrize("source", ["fields.c", "fields.cc"])
@pytest.mark.parametrize("mode", ["dwz", "dwz-5"])
def test_dwz_loses_nothing(tmp_path, mode, source):
    binary = build(tmp_path / "program", "-shared", "-fPIC", source=PROGRAMS / source,
                   compiler="g++" if source.endswith("cc") else "gcc")
    data = recording_of(binary, instructions(binary)).save(tmp_path / "perf.data")

    def answers():
        return (table("annotate", "-i", data, "--limit", 0),
                table("report", data, "--inline", "--by", "stack,line", "--limit", 0))

    whole = answers()
    assert any(row["field"] for row in whole[0])
    MODES[mode][2](binary)
    assert answers() == whole
    moved = (tmp_path / "common").rename(tmp_path / "moved")
    assert "common is missing or of another build" in report(data, key="line")[1]
    assert table("annotate", "-i", data, "--limit", 0, "--binary", moved) == whole[0]


def test_names_are_perfs_in_the_kernel_libc_and_vdso(tmp_path):
    binary = build(tmp_path / "program")
    runs = f"for i in $(seq 30); do {binary} 999999; done"
    data = record(tmp_path / "perf.data", "sh", "-c", runs)
    script = run("perf", "script", "-i", data, "-F", "ip,sym").stdout
    theirs = Counter(line.split(None, 1)[1] for line in script.splitlines())
    ours = Counter()
    for name, count in report(data)[0].items():
        ours[name.split(" (")[0]] += count  # perf does not keep namesakes apart
    # perf counts stubs against relocations, and lets _init reach over them.
    named = {name: count for name, count in theirs.items()
             if not re.search(r"^\[unknown]$|@plt$|^_init$", name)}
    assert named["hot_function"] > 0
    assert {name: ours[name] for name in named} == named


def names_at(binary, samples, *options, **features):
    """The name for each address. Each has its own bit in the counts of samples."""
    repeated = [address for n, address in enumerate(samples) for _ in range(1 << n)]
    data = recording_of(binary, repeated, **features).save(binary.with_name("perf.data"))
    counts, _ = report(data, *options)
    return [next(name for name, count in counts.items() if count >> n & 1)
            for n in range(len(samples))]


def test_aliases_labels_and_cold_parts(tmp_path):
    binary = build(tmp_path / "program")
    at = addresses(binary)
    samples = [at["__reserved_name"], at["inner_label"], at["sizeless"] + 2, at["sizeless"] + 4,
               at["checked.cold"]]
    assert names_at(binary, samples) == ["public_name", "labelled", "sizeless",
                                         hex(at["sizeless"] + 3), "checked.cold"]


def test_stripped_code_is_grouped_by_function(tmp_path):
    binary = build(tmp_path / "program", "-rdynamic")
    at = addresses(binary)
    run("strip", binary)
    private = at["private_function"]
    assert names_at(binary, [at["hot_function"], private, private + 9]) == [
        "hot_function", hex(private), hex(private)]


def test_mini_debug_info(tmp_path):
    binary = build(tmp_path / "program")
    private, mini = addresses(binary)["private_function"], tmp_path / "mini"
    run("objcopy", "--only-keep-debug", binary, mini)
    run("objcopy", "-S", "--keep-symbol=private_function", mini)
    run(need("xz"), mini)
    run("objcopy", "-S", f"--add-section=.gnu_debugdata={mini}.xz", binary)
    assert names_at(binary, [private]) == ["private_function"]


@pytest.mark.parametrize("flags", [[], ["-Wl,--build-id=none"]], ids=["build-id", "checksum"])
def test_debug_file_of_another_build_is_not_used(tmp_path, flags):
    binary = build(tmp_path / "program", *flags)
    hot = addresses(binary)["hot_function"]
    build(split_off(binary), "-Dhot_function=impostor", *flags)
    assert names_at(binary, [hot]) == [hex(hot)]


@pytest.mark.parametrize("target, flags", [
    ("x86_64", []),
    ("x86_64", ["-Wl,-z,now", "-Wl,-z,ibtplt"]),
    ("x86_64", ["-fuse-ld=lld"]),
    ("i686", []),
    ("i686", ["-no-pie", "-fno-pie"]),
    ("aarch64", []),
    ("aarch64", ["-no-pie", "-Wl,-z,force-bti"]),
])
def test_plt_stubs_have_objdumps_names(tmp_path, target, flags):
    binary = build(tmp_path / "program", *flags, compiler=f"{target}-linux-gnu-gcc")
    code = run(need(f"{target}-linux-gnu-objdump"), "-d", binary).stdout
    stubs = {name: int(address, 16) + 4
             for address, name in re.findall(r"^(\w+) <(\w+@plt)>:", code, re.M)}
    assert "puts@plt" in stubs
    assert names_at(binary, list(stubs.values()), arch=target) == list(stubs)


def test_plt_stubs_of_mold(tmp_path):
    binary = build(tmp_path / "program", "-fuse-ld=mold")
    stub = addresses(binary)["puts$plt"]
    assert names_at(binary, [stub + 4]) == ["puts@plt"]
    run("strip", binary)
    assert names_at(binary, [stub + 4]) == ["puts@plt"]


def test_ppc64_descriptors(tmp_path):
    source = tmp_path / "power.c"
    source.write_text("int first(int *p) { return *p + 1; }\nint second(int *p) { return *p; }\n")
    binary = build(tmp_path / "power", "-mbig-endian", "-mabi=elfv1", "-nostdlib", "-shared",
                   source=source, compiler="powerpc64le-linux-gnu-gcc")
    code = run("powerpc64le-linux-gnu-objdump", "-d", binary).stdout
    entry = int(re.search(r"^(\w+) <\.second>:", code, re.M)[1], 16)
    assert entry != addresses(binary)["second"]
    assert names_at(binary, [entry + 4], arch="ppc64") == ["second"]


def test_cxx_names(tmp_path):
    source = tmp_path / "shapes.cc"
    source.write_text("namespace geom { template <class T> struct Box { T area(T side); };\n"
                      "template <class T> T Box<T>::area(T side) { return side * side; }\n"
                      "template struct Box<int>; }\nint main() {}\n")
    binary = build(tmp_path / "shapes", source=source, compiler="g++")
    assert names_at(binary, [addresses(binary)["_ZN4geom3BoxIiE4areaEi"]]) == [
        "geom::Box<int>::area"]


def test_rust_names(tmp_path):
    symbols = ["_ZN4demo4spin17h0123456789abcdefE", "_RNvNtCs1234_4demo5inner4wait"]
    binary = build(tmp_path / "program", f"-Dhot_function={symbols[0]}",
                   f"-Dprivate_function={symbols[1]}")
    assert names_at(binary, [addresses(binary)[name] for name in symbols]) == [
        "demo::spin", "demo::inner::wait"]


@pytest.mark.parametrize("rounds", [15, pytest.param(1500, marks=pytest.mark.full)])
def test_damaged_binaries_lose_no_samples(tmp_path, rounds):
    binary = build(tmp_path / "program")
    samples = sorted(addresses(binary).values())
    data = recording_of(binary, samples, with_id=False).save(tmp_path / "perf.data")
    whole, chance = binary.read_bytes(), random.Random(1)
    filled = [at for at in range(4, len(whole)) if any(whole[at - 4:at + 4])]
    for _ in range(rounds):
        damaged = bytearray(whole)
        for at in chance.sample(filled, chance.choice([3, 30, 300])):
            damaged[at] = chance.choice([0, 1, 0x7f, 0xff, chance.randrange(256)])
        binary.write_bytes(damaged)
        counts, _ = report(data, "--symfs", "/", "--inline", key="stack,line")
        assert sum(counts.values()) == pytest.approx(len(samples), abs=0.001)  # cells are rounded
