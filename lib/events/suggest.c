#include "events/events.h"

#define TARGET " -- COMMAND"
#define NO_COUNTERS "this machine gives no access to hardware counters"

static const char *time_event(const Abilities *machine)
{
    return machine->has_cycles ? "cycles" : "cpu-clock";
}

/* Some kernels refuse an ordinary user's -g outright, rather than leave their frames out. */
static const char *stack_options(const Abilities *machine)
{
    return machine->can_sample_kernel ? "-g" : "-g --user-callchains";
}

static const char *kernel_remark(const Abilities *machine)
{
    return machine->can_sample_kernel
               ? NULL
               : "user code only; sysctl kernel.perf_event_paranoid=1 adds the kernel";
}

static void for_stalls(const Abilities *machine, StringPool *strings, Suggestion *way)
{
    way->command = string_pool_printf(
        strings, "perf record -e %s%s%s %s" TARGET, time_event(machine),
        machine->has_cycles ? ",instructions" : "",
        machine->has_backend_stalls ? ",stalled-cycles-backend" : "", stack_options(machine));
    way->remark = machine->has_cycles ? kernel_remark(machine)
                                      : NO_COUNTERS ", so stalls are inferred from time";
}

static void for_cache_misses(const Abilities *machine, StringPool *strings, Suggestion *way)
{
    static const char *const modifiers[] = {"", ":p", ":pp", ":pp"};
    if (!machine->has_cache_misses) {
        way->remark =
            machine->has_cycles ? "this processor has no generic cache-miss event" : NO_COUNTERS;
        return;
    }
    way->command = string_pool_printf(
        strings, "perf record -e cache-misses%s,cache-references %s" TARGET,
        modifiers[MIN(machine->cache_miss_precision, G_N_ELEMENTS(modifiers) - 1)],
        stack_options(machine));
    if (machine->has_spe)
        way->remark = "perf mem record, and then perf inject --itrace=M -i perf.data -o spe.data, "
                      "adds each load's address, cache level and latency";
    else if (machine->has_memory_sampling)
        way->remark = "perf mem record adds each load's address, cache level and latency";
    else if (!machine->cache_miss_precision)
        way->remark = "the event is not precise here, so samples land some way after the load";
}

static void for_locks(const Abilities *machine, G_GNUC_UNUSED StringPool *strings, Suggestion *way)
{
    way->command = "hotlock-record" TARGET;
    way->remark = machine->has_registers
                      ? "for a running server, add -p PID"
                      : "registers cannot be sampled here, so locks are told apart by caller only";
}

static void for_sleep(const Abilities *machine, StringPool *strings, Suggestion *way)
{
    if (machine->can_sample_kernel) {
        way->command = "perf record -e context-switches/period=1/ --switch-events -g" TARGET;
        way->remark = "every sleep, at a high cost; for those on locks, hotlock-record is enough";
        return;
    }
    way->command = string_pool_printf(strings, "perf record -e %s --switch-events" TARGET,
                                      time_event(machine));
    way->remark =
        "by thread only; sysctl kernel.perf_event_paranoid=1 adds the stack of each sleep";
}

const char *event_refusal(const Abilities *machine, StringPool *strings)
{
    if (machine->paranoia <= 2)
        return "perf_event_open is refused, as in a container; start that with --cap-add PERFMON";
    return string_pool_printf(strings,
                              "kernel.perf_event_paranoid is %d, which forbids recording; run: "
                              "sudo sysctl kernel.perf_event_paranoid=1",
                              machine->paranoia);
}

GArray *event_suggestions_for(const Abilities *abilities, StringPool *strings)
{
    static const struct {
        const char *goal;
        void (*suggest)(const Abilities *machine, StringPool *strings, Suggestion *way);
    } goals[] = {
        {"stalls", for_stalls},
        {"cache misses", for_cache_misses},
        {"locks", for_locks},
        {"time asleep", for_sleep},
    };
    GArray *ways = g_array_new(FALSE, FALSE, sizeof(Suggestion));
    for (size_t i = 0; i < G_N_ELEMENTS(goals); i++) {
        Suggestion way = {.goal = goals[i].goal};
        if (abilities->can_sample)
            goals[i].suggest(abilities, strings, &way);
        else
            way.remark = event_refusal(abilities, strings);
        g_array_append_val(ways, way);
    }
    return ways;
}

GArray *event_suggestions(StringPool *strings)
{
    Abilities abilities = event_abilities();
    return event_suggestions_for(&abilities, strings);
}
