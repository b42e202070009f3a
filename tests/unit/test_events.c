#include "unit.h"

#include "base/parallel.h"
#include "events/cpus.h"
#include "events/events.h"
#include "events/tables.h"
#include "profile/levels.h"
#include "read/perf/format/sample.h"

#include <linux/perf_event.h>
#include <stdlib.h>

#define NEHALEM "GenuineIntel,6,26,5"
#define SKYLAKE "GenuineIntel,6,94,3"
#define GOLDMONT "GenuineIntel,6,92,9"
#define ZEN2 "AuthenticAMD,23,49,0"

static int make_pool(void **state)
{
    *state = string_pool_new();
    return 0;
}

static int free_pool(void **state)
{
    string_pool_free(*state);
    return 0;
}

static Event identify(StringPool *strings, EventSpec spec)
{
    Event event = {0};
    event_identify(&spec, strings, &event);
    return event;
}

static EventSpec raw(const char *cpu_id, uint64_t config)
{
    return (EventSpec){.has_attr = true, .type = PERF_TYPE_RAW, .config = config, .cpu_id = cpu_id};
}

/* libpfm has tables only for the architecture that it was built for. */
static void need_x86_tables(void)
{
#if !defined(__x86_64__) && !defined(__i386__)
    skip();
#endif
}

static void generic_events_get_perfs_names(void **state)
{
    static const struct {
        uint32_t type;
        uint64_t config;
        const char *pmu, *name;
        EventKind kind;
    } cases[] = {
        {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, NULL, "cycles", EVENT_TIME},
        {PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_BACKEND, NULL, "stalled-cycles-backend",
         EVENT_STALL},
        {PERF_TYPE_HARDWARE, 8ULL << 32 | 3, "cpu_atom", "cpu_atom/cache-misses/",
         EVENT_CACHE_MISS},
        {PERF_TYPE_HARDWARE, 4ULL << 32, NULL, "cpu_4/cycles/", EVENT_TIME},
        {PERF_TYPE_HARDWARE, 99, NULL, "type0/config=0x63/", EVENT_UNKNOWN},
        {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, "software", "task-clock", EVENT_TIME},
        {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ, NULL, "major-faults", EVENT_NOT_MEMORY},
        {PERF_TYPE_HW_CACHE, 0x10000, NULL, "L1-dcache-load-misses", EVENT_CACHE_MISS},
        {PERF_TYPE_HW_CACHE, 0x00102, NULL, "LLC-stores", EVENT_CACHE_MISS},
        {PERF_TYPE_HW_CACHE, 0x10004, NULL, "iTLB-load-misses", EVENT_NOT_MEMORY},
        {PERF_TYPE_HW_CACHE, 0x00307, NULL, "type3/config=0x307/", EVENT_UNKNOWN},
        {PERF_TYPE_TRACEPOINT, 316, "tracepoint", "tracepoint/config=0x13c/", EVENT_NOT_MEMORY},
        {11, 0, "ibs_op", "ibs_op/config=0x0/", EVENT_TIME},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Event event = identify(*state, (EventSpec){.has_attr = true,
                                                   .type = cases[i].type,
                                                   .config = cases[i].config,
                                                   .pmu = cases[i].pmu});
        assert_string_equal(event.name, cases[i].name);
        assert_int_equal(event.kind, cases[i].kind);
        assert_int_equal(event.in_nanoseconds, g_str_equal(event.name, "task-clock"));
    }
}

static void raw_codes_are_named_for_the_recorded_cpu(void **state)
{
    static const struct {
        const char *cpu_id;
        uint64_t config;
        const char *name;
        EventKind kind;
    } cases[] = {
        {NEHALEM, 0x01a2, "RESOURCE_STALLS:ANY", EVENT_STALL},
        {NEHALEM, 0x5301a2, "RESOURCE_STALLS:ANY", EVENT_STALL},
        {SKYLAKE, 0x20d1, "MEM_LOAD_RETIRED:L3_MISS", EVENT_CACHE_MISS},
        {GOLDMONT, 0x20d1, "MEM_LOAD_UOPS_RETIRED:HITM", EVENT_CACHE_MISS},
        {SKYLAKE, 0x03d1, "MEM_LOAD_RETIRED:L1_HIT:L2_HIT", EVENT_CACHE_MISS},
        {SKYLAKE, 0x20020d1, "MEM_LOAD_RETIRED:L3_MISS:c=2", EVENT_CACHE_MISS},
        {SKYLAKE, 0x40004a3, "CYCLE_ACTIVITY:STALLS_TOTAL", EVENT_STALL},
        {ZEN2, 0x76, "CYCLES_NOT_IN_HALT", EVENT_TIME},
        /* What cannot be known stays a number. */
        {SKYLAKE, 0x01ff, "r01ff", EVENT_UNKNOWN},
        {SKYLAKE, 0xa0d1, "ra0d1", EVENT_UNKNOWN},
        {"GenuineIntel,6,151,2", 0x20d1, "r20d1", EVENT_UNKNOWN},
        {"AuthenticAMD,99,2,1", 0x76, "r0076", EVENT_UNKNOWN},
        {NULL, 0x01a2, "r01a2", EVENT_UNKNOWN},
    };
    need_x86_tables();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Event event = identify(*state, raw(cases[i].cpu_id, cases[i].config));
        assert_string_equal(event.name, cases[i].name);
        assert_int_equal(event.kind, cases[i].kind);
        assert_int_equal(event.description != NULL, cases[i].kind != EVENT_UNKNOWN);
    }
}

/* Which tables there are depends on the version of libpfm, and on what it was built for. */
static void processors_get_the_best_table_there_is(G_GNUC_UNUSED void **state)
{
    static const struct {
        const char *cpu_id, *pmu, *best, *otherwise;
    } cases[] = {
        {"GenuineIntel,6,207,2", "cpu", "emr", "spr"},
        {"GenuineIntel,6,173,1", "cpu", "gnr"},
        {"GenuineIntel,6,183,1", "cpu_core", "adl_glc"},
        {"GenuineIntel,6,183,1", "cpu_atom", "adl_grt"},
        {"AuthenticAMD,23,96,1", "cpu", "amd64_fam17h_zen2"},
        {"AuthenticAMD,25,80,0", "cpu", "amd64_fam19h_zen3"},
        {"AuthenticAMD,25,97,2", "cpu", "amd64_fam19h_zen4"},
        {"AuthenticAMD,25,160,2", "cpu", "amd64_fam19h_zen4"},
        {"AuthenticAMD,26,68,0", "cpu", "amd64_fam1ah_zen5"},
        {"0x00000000411fd401", "armv8_pmuv3_0", "arm_v1", ARM_COMMON_TABLE},
        {"0x00000000c00fac30", "armv8_pmuv3_0", ARM_COMMON_TABLE},
        {"130,512", "cpu", "power10"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *table = tables_have(cases[i].best) ? cases[i].best : cases[i].otherwise;
        assert_string_equal(cpu_table_for_id(cases[i].cpu_id, cases[i].pmu) ?: "none",
                            table && tables_have(table) ? table : "none");
    }
    assert_false(tables_have("no_such_table"));
}

static void arms_common_codes_are_named_on_any_host(void **state)
{
    Event event = identify(*state, raw("0x00000000c00fac30", 0x24));
    assert_string_equal(event.name, "STALL_BACKEND");
    assert_int_equal(event.kind, EVENT_STALL);
    assert_string_equal(identify(*state, raw("0x00000000c00fac30", 0x124)).name, "r0124");
}

static void every_spelling_of_a_code_is_understood(void **state)
{
    static const char *const cases[][2] = {
        {"r20d1", "MEM_LOAD_RETIRED:L3_MISS"},
        {"r20d1:upp", "MEM_LOAD_RETIRED:L3_MISS:upp"},
        {"raw 0x20d1:u", "MEM_LOAD_RETIRED:L3_MISS:u"},
        {"cpu/event=0xd1,umask=0x20,period=1000/pp", "MEM_LOAD_RETIRED:L3_MISS:pp"},
        {"cpu/r20d1/", "MEM_LOAD_RETIRED:L3_MISS"},
        {"r20d1/period=1000/k", "MEM_LOAD_RETIRED:L3_MISS:k"},
        {"cpu/event=0xd1,umask=0x20,in_tx=1/", "cpu/event=0xd1,umask=0x20,in_tx=1/"},
        {"uncore_imc/event=0xd1,umask=0x20/", "uncore_imc/event=0xd1,umask=0x20/"},
    };
    need_x86_tables();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Event event = identify(*state, (EventSpec){.name = cases[i][0], .cpu_id = SKYLAKE});
        assert_string_equal(event.name, cases[i][1]);
        assert_true(event_matches(&event, cases[i][0]));
    }
}

static void the_second_word_and_the_pmu_count(void **state)
{
    need_x86_tables();
    EventSpec spec = raw(SKYLAKE, 0x01cd);
    spec.config1 = 64;
    assert_string_equal(identify(*state, spec).name, "MEM_TRANS_RETIRED:LOAD_LATENCY:ldlat=64");
    spec = raw(SKYLAKE, 0x20d1);
    spec.type = 14;
    spec.pmu = "uncore_cbox_0";
    assert_string_equal(identify(*state, spec).name, "uncore_cbox_0/config=0x20d1/");
}

static void a_name_of_the_users_is_kept_and_classed_by_its_code(void **state)
{
    need_x86_tables();
    EventSpec spec = raw(SKYLAKE, 0x20d1);
    spec.name = "mine";
    Event event = identify(*state, spec);
    assert_string_equal(event.name, "mine");
    assert_int_equal(event.kind, EVENT_CACHE_MISS);
}

static void oprofile_names_are_kept_and_described(void **state)
{
    static const struct {
        const char *cpu, *name;
        uint32_t unit_mask;
        const char *meaning;
    } cases[] = {
        {"Intel Core/i7", "RESOURCE_STALLS", 0x01, "RESOURCE_STALLS:ANY: "},
        {"Intel Core/i7", "MEM_LOAD_RETIRED", 0x10, "MEM_LOAD_RETIRED:L3_MISS: "},
        {"Intel Haswell microarchitecture", "l2_rqsts", 0x3f, "L2_RQSTS:MISS: "},
        {"Core 2", "INST_RETIRED_ANY_P", 0, "INST_RETIRED:ANY_P: "},
        {"Intel(R) Core(TM) i7-8700", "RESOURCE_STALLS", 0x01, NULL},
    };
    need_x86_tables();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Event event = identify(*state, (EventSpec){.name = cases[i].name,
                                                   .unit_mask = cases[i].unit_mask,
                                                   .cpu = cases[i].cpu});
        assert_string_equal(event.name, cases[i].name);
        if (cases[i].meaning)
            assert_true(event.description && g_str_has_prefix(event.description, cases[i].meaning));
        else
            assert_null(event.description);
    }
}

static void names_are_classed(void **state)
{
    static const char *const names[] = {
        [EVENT_UNKNOWN] = "BUS_IO_WAIT mine uncore_imc/cas_count_read/ r1234",
        [EVENT_TIME] = "cycles:ppp cpu-clock:u cpu_core/cycles:P/ cpu-clock/period=1000/ "
                       "CPU_CLK_UNHALTED GLOBAL_POWER_EVENTS CPU_CYCLES PM_RUN_CYC ibs_op//p "
                       "cpu_clk_unhalted.thread armv8_pmuv3_0/cpu_cycles/ CPU_CLK_UNHALTED@cpu:1",
        [EVENT_STALL] = "stalled-cycles-backend RESOURCE_STALLS cycle_activity.stalls_l3_miss "
                        "STALL_BACKEND PM_CMPLU_STALL DISPATCH_STALLS UOPS_RETIRED:STALL_CYCLES",
        [EVENT_CACHE_MISS] = "cache-misses:pp cpu/mem-loads,ldlat=30/P LLC_MISSES l2_rqsts "
                             "L2D_CACHE_REFILL DATA_CACHE_MISSES PM_DATA_FROM_L3MISS "
                             "MEM_TRANS_RETIRED.LOAD_LATENCY:ldlat=64:precise=2:mh:mg:pinned",
        [EVENT_NOT_MEMORY] = "instructions:k branch-misses stalled-cycles-frontend STALL_FRONTEND "
                             "L1-icache-load-misses L1I_CACHE_REFILL ILD_STALL BR_MISP_RETIRED "
                             "L2_RQSTS:CODE_RD_MISS sched:sched_switch context-switches/period=1/ "
                             "RETIRED_INSTRUCTIONS page-faults PM_INST_FROM_L2 ibs_fetch//",
        [EVENT_WAIT] = "wait",
    };
    for (size_t kind = 0; kind < G_N_ELEMENTS(names); kind++) {
        g_auto(GStrv) list = g_strsplit(names[kind], " ", -1);
        for (char **name = list; *name; name++) {
            Event event = identify(*state, (EventSpec){.name = *name});
            assert_string_equal(event.name, *name);
            if (event.kind != kind)
                fail_msg("%s is of kind %d, not %zu", *name, event.kind, kind);
        }
    }
}

static void patterns_mean_what_users_expect(UNUSED_STATE)
{
    static const struct {
        const char *name, *pattern;
        bool matches;
    } cases[] = {
        {"cycles:ppp", "cycles", true},
        {"cycles:u", "cpu-cycles", true},
        {"cycles:u", "cycles:k", false},
        {"cycles", "cycles:u", false},
        {"ref-cycles", "cycles", false},
        {"cycles-t", "cycles", false},
        {"cpu_core/cycles:ppp/", "cycles", true},
        {"cpu_core/cycles/", "cpu_atom/cycles/", false},
        {"context-switches/period=1/", "context-switches", true},
        {"cpu/mem-loads,ldlat=30/P", "mem-loads", true},
        {"MEM_LOAD_RETIRED:L3_MISS", "mem_load_retired.l3_miss", true},
        {"MEM_LOAD_RETIRED:L3_MISS", "MEM_LOAD_RETIRED", true},
        {"MEM_LOAD_RETIRED:L3_MISS", "MEM_LOAD", false},
        {"L2D_CACHE_REFILL", "L2D_CACHE", false},
        {"l2_rqsts@um:0x3f", "l2_rqsts@um:0xff", false},
        {"r01a2", "r1a2", true},
        {"r01a2", "r01a3", false},
        {"cycles", "", false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        if (event_matches(&(Event){.name = cases[i].name}, cases[i].pattern) != cases[i].matches)
            fail_msg("--event %s is wrong about %s", cases[i].pattern, cases[i].name);
}

static void any_name_is_safe_and_matches_itself(void **state)
{
    static const char *const pieces[] = {
        "/", ":", ",", "=", "r", "cpu", "event=", "0x", "d1", "u", "@", " ", "\xff", "raw "};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 2000; round++) {
        g_autoptr(GString) name = g_string_new(NULL);
        for (int n = g_rand_int_range(random, 1, 8); n > 0; n--)
            g_string_append(name, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
        Event event = identify(*state, (EventSpec){.name = name->str, .cpu_id = SKYLAKE});
        assert_true(event_matches(&event, name->str));
        assert_false(event_matches(&event, "cycles"));
    }
}

static void decode_on_a_thread(size_t index, void *right)
{
    g_autoptr(StringPool) strings = string_pool_new();
    Event event = identify(strings, raw(index % 2 ? SKYLAKE : GOLDMONT, 0x20d1));
    ((bool *)right)[index] = g_str_has_suffix(event.name, index % 2 ? ":L3_MISS" : ":HITM");
}

static void threads_may_decode_at_once(UNUSED_STATE)
{
    bool right[32] = {false};
    need_x86_tables();
    parallel_for(G_N_ELEMENTS(right), 8, decode_on_a_thread, right);
    for (size_t i = 0; i < G_N_ELEMENTS(right); i++)
        assert_true(right[i]);
}

static void ratios_pair_events_of_one_scope(UNUSED_STATE)
{
    static const char *const cases[][2] = {
        {"cycles:pp instructions cache-misses cache-references", "ipc=1/0 cache_miss_rate=2/3% "},
        {"cycles:u instructions:k", ""},
        {"cpu-clock instructions", ""},
        {"CPU_CLK_UNHALTED RETIRED_INSTRUCTIONS", "ipc=1/0 "},
        {"L2D_CACHE L2D_CACHE_REFILL", "l2_miss_rate=1/0% "},
        {"cycles cycles:pp stalled-cycles-backend", "backend_stalled=2/0% "},
        {"cpu_core/cycles/ cpu_atom/cycles/ cpu_atom/instructions/", "ipc_cpu_atom=2/1 "},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Profile) profile = profile_new(0);
        g_auto(GStrv) names = g_strsplit(cases[i][0], " ", -1);
        for (char **name = names; *name; name++)
            profile_add_event(profile, &(Event){.name = *name});
        g_autoptr(GArray) ratios = event_ratios(profile);
        g_autoptr(GString) found = g_string_new(NULL);
        for (guint j = 0; j < ratios->len; j++) {
            const EventRatio *ratio = &g_array_index(ratios, EventRatio, j);
            g_string_append_printf(found, "%s=%u/%u%s ", ratio->name, ratio->numerator,
                                   ratio->denominator, ratio->is_percentage ? "%" : "");
        }
        assert_string_equal(found->str, cases[i][1]);
    }
}

static Suggestion suggestion(StringPool *strings, Abilities abilities, const char *goal)
{
    g_autoptr(GArray) ways = event_suggestions_for(&abilities, strings);
    for (guint i = 0; i < ways->len; i++)
        if (g_str_equal(g_array_index(ways, Suggestion, i).goal, goal))
            return g_array_index(ways, Suggestion, i);
    return (Suggestion){.command = "no such goal", .remark = "no such goal"};
}

static void suggestions_follow_the_machine(void **state)
{
    Abilities guest = {.paranoia = 2, .can_sample = true, .has_registers = true};
    assert_string_equal(suggestion(*state, guest, "locks").command, "hotlock-record -- COMMAND");
    assert_null(suggestion(*state, guest, "cache misses").command);
    assert_non_null(strstr(suggestion(*state, guest, "time asleep").remark, "paranoid=1"));

    Abilities metal = guest;
    metal.can_sample_kernel = metal.has_cycles = metal.has_cache_misses = true;
    metal.cache_miss_precision = 3;
    assert_non_null(strstr(suggestion(*state, metal, "cache misses").command, "cache-misses:pp,"));
    assert_non_null(strstr(suggestion(*state, metal, "time asleep").command, "context-switches"));
    assert_null(strstr(suggestion(*state, metal, "stalls").command, "stalled-cycles"));

    metal.has_memory_sampling = true;
    assert_null(strstr(suggestion(*state, metal, "cache misses").remark, "perf inject"));
    metal.has_spe = true;
    assert_non_null(strstr(suggestion(*state, metal, "cache misses").remark, "perf inject"));

    Suggestion forbidden = suggestion(*state, (Abilities){.paranoia = 4}, "stalls");
    assert_null(forbidden.command);
    assert_non_null(strstr(forbidden.remark, "perf_event_paranoid is 4"));
}

#define MEM(field, value) PERF_MEM_S(field, value)
#define HIT(level) (MEM(LVL, HIT) | MEM(LVLNUM, level))
#define REMOTE MEM(REMOTE, REMOTE)
#define PEER (UINT64_C(2) << PERF_MEM_SNOOPX_SHIFT)
#define HOPS(count) ((UINT64_C(1) + (count)) << 43)

static void levels_are_named_and_classed(G_GNUC_UNUSED void **state)
{
    static const struct {
        uint64_t source;
        const char *name;
        LevelKind kind;
    } cases[] = {
        {HIT(L1), "L1 hit", LEVEL_NEAR},
        {MEM(LVL, HIT) | MEM(LVL, L1) | MEM(LVL, L2), "L1 or L2 hit", LEVEL_NEAR},
        {MEM(LVL, HIT) | MEM(LVL, L2) | MEM(LVL, L3), "L2 or L3 hit", LEVEL_FAR},
        {MEM(LVL, MISS) | MEM(LVL, L1), "L1 miss", LEVEL_FAR},
        {HIT(LFB), "LFB hit", LEVEL_FAR},
        {UINT64_C(5) << PERF_MEM_LVLNUM_SHIFT, "L2 MHB hit", LEVEL_FAR},
        {HIT(L3) | MEM(SNOOP, HITM), "L3 hit (HITM)", LEVEL_CONTENDED},
        {HIT(L3) | MEM(SNOOPX, FWD), "L3 hit (forwarded)", LEVEL_FAR},
        {HIT(ANY_CACHE) | REMOTE, "remote cache hit", LEVEL_FAR},
        {HIT(ANY_CACHE) | HOPS(0), "cache hit (same node)", LEVEL_FAR},
        {HIT(ANY_CACHE) | REMOTE | HOPS(0), "remote cache hit (same node)", LEVEL_CONTENDED},
        {HIT(L2) | REMOTE | HOPS(0), "remote L2 hit (same node)", LEVEL_CONTENDED},
        {HIT(ANY_CACHE) | REMOTE | HOPS(1) | MEM(SNOOP, HITM),
         "remote cache hit (HITM, other node)", LEVEL_CONTENDED},
        {HIT(RAM) | REMOTE | HOPS(2), "remote RAM hit (other socket)", LEVEL_FAR},
        {HIT(L2) | PEER, "L2 hit (peer)", LEVEL_CONTENDED},
        {MEM(LVL, NA) | MEM(LVLNUM, NA) | REMOTE | PEER, "remote hit (peer)", LEVEL_CONTENDED},
        {MEM(LVL, NA) | MEM(LVLNUM, NA), NULL, LEVEL_UNKNOWN},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *name = level_name(cases[i].source);
        assert_string_equal(name ?: "none", cases[i].name ?: "none");
        assert_int_equal(level_kind(name), cases[i].kind);
    }
    assert_int_equal(level_kind(""), LEVEL_UNKNOWN);
    assert_int_equal(level_kind("L2"), LEVEL_UNKNOWN);
}

int main(void)
{
    setenv("LIBPFM_ENCODE_INACTIVE", "1", true);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_may_decode_at_once),
        cmocka_unit_test(generic_events_get_perfs_names),
        cmocka_unit_test(raw_codes_are_named_for_the_recorded_cpu),
        cmocka_unit_test(processors_get_the_best_table_there_is),
        cmocka_unit_test(arms_common_codes_are_named_on_any_host),
        cmocka_unit_test(every_spelling_of_a_code_is_understood),
        cmocka_unit_test(the_second_word_and_the_pmu_count),
        cmocka_unit_test(a_name_of_the_users_is_kept_and_classed_by_its_code),
        cmocka_unit_test(oprofile_names_are_kept_and_described),
        cmocka_unit_test(names_are_classed),
        cmocka_unit_test(patterns_mean_what_users_expect),
        cmocka_unit_test(any_name_is_safe_and_matches_itself),
        cmocka_unit_test(ratios_pair_events_of_one_scope),
        cmocka_unit_test(suggestions_follow_the_machine),
        cmocka_unit_test(levels_are_named_and_classed),
    };
    return cmocka_run_group_tests(tests, make_pool, free_pool);
}
