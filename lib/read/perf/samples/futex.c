#include "read/perf/samples/futex.h"

/* The second argument. */
enum {
    FUTEX_COMMANDS = 0x7f,
    FUTEX_IS_PRIVATE = 0x80,
    FUTEX_OPERATIONS = 0x200,
    FUTEX_LAST_COMMAND = 13,
    FUTEX_WAITING = 1 << 0 | 1 << 6 | 1 << 8 | 1 << 9 | 1 << 11 | 1 << 13, /* a bit a command */
};

/* Zero if it is unknown. */
static uint64_t argument(const Sample *sample, Machine machine, size_t index)
{
    static const Register places[][3] = {
        [MACHINE_X86_64] = {5, 4, 1},
        [MACHINE_I386] = {3, 1, 2},
        [MACHINE_AARCH64] = {0, 1, 2},
        [MACHINE_PPC64] = {3, 4, 5},
    };
    uint64_t value;
    sample_register(sample, machine, places[sample_machine(sample, machine)][index], &value);
    return value;
}

bool futex_call_in(const Sample *sample, Machine machine, FutexCall *call)
{
    uint32_t operation = (uint32_t)argument(sample, machine, 1),
             command = operation & FUTEX_COMMANDS;
    if (operation >= FUTEX_OPERATIONS || command > FUTEX_LAST_COMMAND)
        return false;
    *call = (FutexCall){argument(sample, machine, 0), argument(sample, machine, 2),
                        operation & FUTEX_IS_PRIVATE, !(FUTEX_WAITING >> command & 1)};
    return call->word && call->word % sizeof(uint32_t) == 0;
}

static bool calls_futex(const Sample *sample, Machine machine)
{
    Machine own = sample_machine(sample, machine);
    uint64_t number;
    return sample_register(sample, machine, system_call_register(own), &number) &&
           system_call_is_futex(own, (int64_t)number);
}

bool futex_call_of_marker(const Sample *sample, Machine machine, FutexCall *call)
{
    Marker marker = sample->attr->marker;
    if (marker < MARKER_WORD)
        return false;
    if (marker != MARKER_WORD)
        return (marker == MARKER_FUTEX || calls_futex(sample, machine)) &&
               futex_call_in(sample, machine, call);
    *call = (FutexCall){argument(sample, machine, 0), argument(sample, machine, 1)};
    return call->word;
}

bool marker_may_sleep(const Sample *sample, Machine machine)
{
    FutexCall call;
    if (futex_call_of_marker(sample, machine, &call))
        return !call.wakes;
    return sample->attr->marker != MARKER_WAKE && sample->attr->marker != MARKER_SYSCALL;
}

uint64_t marker_channel(const Sample *sample, Machine machine)
{
    FutexCall call;
    if (sample->attr->marker >= MARKER_WORD)
        return futex_call_of_marker(sample, machine, &call) ? call.word : 0;
    return argument(sample, machine, 0);
}
