#include "cli.h"

const Flag input_flags[] = {
    {"table", 0, "N", "Read the Nth table of a mail that has several"},
    {"strict", 0, NULL, "Fail if any part of an input cannot be read"},
    {"jobs", 'j', "N", "Use N threads (default: one a processor, up to 8)"},
    {NULL},
};

const Flag filter_flags[] = {
    {"event", 'e', "NAME,...", "Only these events"},
    {"comm", 'c', "NAME,...", "Only these commands; names may use * and ?"},
    {"pid", 0, "N,...", "Only these processes"},
    {"tid", 0, "N,...", "Only these threads"},
    {"cpu", 'C', "N-M,...", "Only these processors"},
    {"image", 'd', "NAME,...", "Only samples in these binaries"},
    {"symbol", 'S', "NAME,...", "Only samples in these functions"},
    {"caller", 0, "NAME,...", "Only samples with one of these on the stack"},
    {"lock", 0, "NAME,...", "Only the time spent on these locks"},
    {"reason", 0, "NAME,...", "Only waits for: lock condition io idle preempted other"},
    {"time", 0, "FROM,UNTIL", "Only these times: 3s,5s from the start, or 10%,90%"},
    {"comms", 0, "", .option = "comm"},
    {"dso", 0, "", .option = "image"},
    {"dsos", 0, "", .option = "image"},
    {"sym", 0, "", .option = "symbol"},
    {"symbols", 0, "", .option = "symbol"},
    {NULL},
};

const Flag lock_flags[] = {
    {"lock-names", 0, "FILE", "Name locks by the address ranges in FILE"},
    {"lock-catalogue", 0, "FILE", "Add the lock functions that FILE lists"},
    {"line-size", 0, "BYTES", "The size of a cache line (default: 64)"},
    {NULL},
};

const Flag symbol_flags[] = {
    {"binary", 0, "FILE", "Try FILE first for the binary that it fits"},
    {"symfs", 0, "DIR", "Look for binaries below DIR"},
    {"source-map", 0, "OLD=NEW", "Look for source that was in OLD in NEW"},
    {"vmlinux", 'k', "FILE", "Take the kernel's symbols and code from FILE"},
    {"kallsyms", 0, "FILE", "Take the kernel's symbols from FILE"},
    {NULL},
};

const Flag output_flags[] = {
    {"format", 0, "FORMAT", "One of the formats below (default: text)"},
    {"output", 'o', "FILE", "Write to FILE"},
    {"limit", 0, "N", "Show N rows; 0 is all"},
    {"width", 0, "N", "Fit N columns, in ASCII; 72 suits mail"},
    {"no-source", 0, NULL, "Leave out all source text"},
    {"no-pager", 0, NULL, "Never start a pager"},
    {"stdio", .option = "no-pager"},
    {NULL},
};

const Flag common_flags[] = {
    {"verbose", 'v', NULL, "Say where each binary's symbols came from"},
    {"version", 0, NULL, "Show the version"},
    {NULL},
};
