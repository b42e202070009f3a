/* The numbers of the perf.data format, which may be newer than the build host's headers. */
#pragma once

#include <stdint.h>

enum {
    RECORD_MMAP = 1,
    RECORD_LOST = 2,
    RECORD_COMM = 3,
    RECORD_EXIT = 4,
    RECORD_THROTTLE = 5,
    RECORD_UNTHROTTLE = 6,
    RECORD_FORK = 7,
    RECORD_SAMPLE = 9,
    RECORD_MMAP2 = 10,
    RECORD_LOST_SAMPLES = 13,
    RECORD_SWITCH = 14,
    RECORD_SWITCH_CPU_WIDE = 15,
    RECORD_KSYMBOL = 17,
    RECORD_CALLCHAIN_DEFERRED = 22,
    RECORD_ATTR = 64,
    RECORD_EVENT_TYPE = 65,
    RECORD_TRACING_DATA = 66,
    RECORD_BUILD_ID = 67,
    RECORD_FINISHED_ROUND = 68,
    RECORD_AUXTRACE = 71,
    RECORD_EVENT_UPDATE = 78,
    RECORD_FEATURE = 80,
    RECORD_COMPRESSED = 81,
    RECORD_COMPRESSED2 = 83,
    RECORD_LAST_PLAUSIBLE = 0xffff, /* simpleperf's own start at 0x8000 */
    RECORD_HEADER_SIZE = 8,
};

typedef enum {
    MODE_UNKNOWN,
    MODE_KERNEL,
    MODE_USER,
    MODE_HYPERVISOR,
    MODE_GUEST_KERNEL,
    MODE_GUEST_USER,
} CpuMode;

/* A record's misc field. What the upper bits mean depends on its type. */
enum {
    MISC_MODE_MASK = 7,
    MISC_MAPS_TIMED_OUT = 1 << 12,
    MISC_MMAP_DATA = 1 << 13,
    MISC_COMM_EXEC = 1 << 13,
    MISC_FORK_SYNTHESIZED = 1 << 13,
    MISC_SWITCH_OUT = 1 << 13,
    MISC_EXACT_IP = 1 << 14,
    MISC_MMAP_BUILD_ID = 1 << 14,
    MISC_SWITCH_PREEMPTED = 1 << 14,
    MISC_BUILD_ID_SIZE = 1 << 15,
    MISC_LOST_TO_FILTER = 1 << 15,
};

/* An attr's type. Higher numbers are given out at boot. */
enum { TYPE_HARDWARE, TYPE_SOFTWARE, TYPE_TRACEPOINT, TYPE_CACHE, TYPE_RAW, TYPE_BREAKPOINT };

/* sample_type */
enum {
    HAS_IP = 1 << 0,
    HAS_TID = 1 << 1,
    HAS_TIME = 1 << 2,
    HAS_ADDR = 1 << 3,
    HAS_READ = 1 << 4,
    HAS_CALLCHAIN = 1 << 5,
    HAS_ID = 1 << 6,
    HAS_CPU = 1 << 7,
    HAS_PERIOD = 1 << 8,
    HAS_STREAM_ID = 1 << 9,
    HAS_RAW = 1 << 10,
    HAS_BRANCH_STACK = 1 << 11,
    HAS_REGS_USER = 1 << 12,
    HAS_STACK_USER = 1 << 13,
    HAS_WEIGHT = 1 << 14,
    HAS_DATA_SRC = 1 << 15,
    HAS_IDENTIFIER = 1 << 16,
    HAS_REGS_INTR = 1 << 18,
    HAS_WEIGHT_STRUCT = 1 << 24,
};

/* read_format */
enum {
    READS_TIME_ENABLED = 1 << 0,
    READS_TIME_RUNNING = 1 << 1,
    READS_ID = 1 << 2,
    READS_GROUP = 1 << 3,
    READS_LOST = 1 << 4,
};

/* branch_sample_type */
enum {
    BRANCHES_CALL_STACK = 1 << 11,
    BRANCHES_HW_INDEX = 1 << 17,
    BRANCHES_COUNTERS = 1 << 19,
};

/* The word before a sample's registers. */
enum {
    REGISTERS_32_BIT = 1 << 0,
    REGISTERS_WITH_VECTORS = 1 << 2,
};

/* perf record --off-cpu stamps its sums from here on, only so that they are sorted last. */
#define FIRST_FALSE_TIME (UINT64_MAX << 32)

/* Markers in a call chain. */
#define CONTEXT_KERNEL ((uint64_t)-128)
#define CONTEXT_USER ((uint64_t)-512)
#define CONTEXT_DEFERRED ((uint64_t)-640)
#define CONTEXT_LOWEST ((uint64_t)-4095)

enum {
    FEATURE_TRACING_DATA = 1,
    FEATURE_BUILD_ID = 2,
    FEATURE_HOSTNAME = 3,
    FEATURE_OSRELEASE = 4,
    FEATURE_ARCH = 6,
    FEATURE_NRCPUS = 7,
    FEATURE_CPUDESC = 8,
    FEATURE_CPUID = 9,
    FEATURE_CMDLINE = 11,
    FEATURE_EVENT_DESC = 12,
    FEATURE_PMU_MAPPINGS = 16,
    FEATURE_DIR_FORMAT = 24,
    FEATURE_CLOCK_DATA = 29,
    FEATURE_BITS = 256,
};
