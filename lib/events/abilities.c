/* What this user can record on this machine. */
#include "events/events.h"

#include <glob.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MOST_PRECISION = 3 };

static int open_event(struct perf_event_attr attr)
{
    attr.size = sizeof attr;
    attr.disabled = true;
    attr.sample_period = 1000000;
    attr.sample_type |= PERF_SAMPLE_IP;
    return (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

static bool opens(struct perf_event_attr attr)
{
    int fd = open_event(attr);
    return fd >= 0 && close(fd) == 0;
}

static struct perf_event_attr user_event(uint32_t type, uint64_t config)
{
    return (struct perf_event_attr){
        .type = type, .config = config, .exclude_kernel = true, .exclude_hv = true};
}

static unsigned precision_of(uint64_t config)
{
    struct perf_event_attr attr = user_event(PERF_TYPE_HARDWARE, config);
    attr.precise_ip = MOST_PRECISION;
    while (attr.precise_ip && !opens(attr))
        attr.precise_ip--;
    return attr.precise_ip;
}

static bool any_path_matches(const char *pattern)
{
    glob_t paths;
    bool found = glob(pattern, GLOB_BRACE | GLOB_NOSORT, NULL, &paths) == 0;
    globfree(&paths);
    return found;
}

static int read_paranoia(void)
{
    g_autofree char *text = NULL;
    if (!g_file_get_contents("/proc/sys/kernel/perf_event_paranoid", &text, NULL, NULL))
        return 0;
    return (int)g_ascii_strtoll(text, NULL, 10);
}

static unsigned count_breakpoints(void)
{
    enum { MOST = 8 };
    struct perf_event_attr attr = user_event(PERF_TYPE_BREAKPOINT, 0);
    attr.bp_type = HW_BREAKPOINT_X;
    attr.bp_addr = (uintptr_t)count_breakpoints;
    attr.bp_len = sizeof(long);
    int fds[MOST];
    unsigned count = 0;
    while (count < MOST && (fds[count] = open_event(attr)) >= 0)
        count++;
    for (unsigned i = 0; i < count; i++)
        close(fds[i]);
    return count;
}

/* Each CPU's first 512 KiB are free, and the rest counts towards the limit on locked memory. */
static unsigned buffer_kilobytes(void)
{
    enum { FREE = 512, LARGEST = 16 << 10, MOST_IN_ALL = 512 << 10 };
    struct rlimit limit = {0};
    getrlimit(RLIMIT_MEMLOCK, &limit);
    uint64_t allowed = geteuid() == 0 ? MOST_IN_ALL : MIN(limit.rlim_cur >> 10, MOST_IN_ALL);
    uint64_t each = CLAMP(allowed / (uint64_t)MAX(sysconf(_SC_NPROCESSORS_CONF), 1), FREE, LARGEST);
    return 1U << (g_bit_storage(each) - 1);
}

Abilities event_abilities(void)
{
    struct perf_event_attr clock = user_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
    struct perf_event_attr in_kernel = clock, with_registers = clock;
    in_kernel.exclude_kernel = false;
    with_registers.sample_type = PERF_SAMPLE_REGS_USER;
    with_registers.sample_regs_user = 1;
    return (Abilities){
        .paranoia = read_paranoia(),
        .can_sample = opens(clock),
        .can_sample_kernel = opens(in_kernel),
        .has_registers = opens(with_registers),
        .has_cycles = opens(user_event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES)),
        .has_backend_stalls =
            opens(user_event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_BACKEND)),
        .has_cache_misses = opens(user_event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES)),
        .has_memory_sampling = any_path_matches(
            "/sys/bus/event_source/devices/{cpu*/events/mem-loads,ibs_op,arm_spe_*}"),
        .has_spe = any_path_matches("/sys/bus/event_source/devices/arm_spe_*"),
        .has_tracepoints = opens(in_kernel) &&
                           (geteuid() == 0 ||
                            access("/sys/kernel/tracing/events/sched/sched_switch/id", R_OK) == 0),
        .breakpoints = count_breakpoints(),
        .buffer_kilobytes = buffer_kilobytes(),
        .cache_miss_precision = precision_of(PERF_COUNT_HW_CACHE_MISSES),
    };
}
