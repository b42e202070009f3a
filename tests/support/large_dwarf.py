"""A C++ program whose debug information is nearly all of units that never run."""

from support.oracle import instructions
from support.perfdata import Recording
from support.tools import compile_program, need, run

HEADER = """
struct Account { Account(); virtual ~Account(); long opened, balance; };
struct Bank { long fees; int lock; };
extern Bank bank;
"""

# The unit with samples only declares both the class and the variable.
SOURCES = {
    "main": """
extern "C" __attribute__((noinline)) long audit(Account *account) { return account->balance + 1; }
extern "C" __attribute__((noinline)) int enter() { return __sync_lock_test_and_set(&bank.lock, 1); }
int main() { return audit(new Account) + enter(); }
""",
    "home": "Account::Account() {}\nAccount::~Account() {}\nBank bank;\n",
    "idle": "#include <regex>\n#include <future>\n#include <random>\n"
            "__attribute__((used)) static int idle() { return 1; }\n",
}


def program_with_dwarf(folder, mib, compiler="g++"):
    for name, source in SOURCES.items():
        (folder / f"{name}.cc").write_text(HEADER + source)
        unused = ["-fno-eliminate-unused-debug-types"] * (name == "idle")
        compile_program(folder / f"{name}.o", "-c", *unused, folder / f"{name}.cc",
                        compiler=compiler)
    sections = run(need("size"), "-A", folder / "idle.o").stdout.splitlines()
    size = next(int(line.split()[1]) for line in sections if line.startswith(".debug_info"))
    idle = [folder / "idle.o"] * ((mib << 20) // size + 1)
    return compile_program(folder / "server", "-no-pie", "-Wl,--build-id", folder / "main.o", *idle,
                           folder / "home.o", compiler=compiler)


def recording_of(program, path):
    """Samples that wait for the load in audit(), and for the atomic instruction in enter()."""
    recording, code = Recording(), instructions(program)
    recording.load(program)
    for function, mnemonic in ("audit", "mov"), ("enter", "xchg"):
        at = next(n for n, (_, text) in enumerate(code[function]) if text.startswith(mnemonic))
        recording.sample(code[function][at + 1][0], count=100)
    return recording.save(path)
