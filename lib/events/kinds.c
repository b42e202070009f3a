#include "events/kinds.h"

#include "events/events.h"
#include "events/spelling.h"

/* The first match counts, so what fetches instructions is set aside before caches and stalls. */
static const struct {
    EventKind kind;
    const char *globs;
} rules[] = {
    {EVENT_WAIT, "wait offcpu_time"},
    {EVENT_TIME, CYCLE_EVENTS},
    {EVENT_TIME, "cpu_clock task_clock ref_cycles bus_cycles cycles_[tc]* timer time slots "
                 "cpu_clk_unhalted* cpu_clk_thread_unhalted* unhalted_reference_cycles "
                 "inst_retired_total_cycles uops_retired_total_cycles topdown_slots*"},

    /* The kernel's own events, whose samples fall on the very instruction. */
    {EVENT_NOT_MEMORY, "*_faults faults context_switches cs *migrations cgroup_switches dummy* "
                       "bpf_output sched_* syscalls_* raw_syscalls_* probe_* sdt_* irq_* "
                       "lock_contention_* mem_0x*"},
    /* Branches. */
    {EVENT_NOT_MEMORY, "*branch* br_* *_br_* *_brn* *mispred* *mis_pred* baclear* bpu_* bp_* "
                       "btb_* *bad_spec*"},
    /* The front end. */
    {EVENT_NOT_MEMORY,
     "*frontend* *front_end* *fe_bound* *icache* *itlb* l[123]i l[123]i_* ic_* "
     "*_ic_* instruction_cache* instruction_fetch* *ifetch* inst_fetch* *code_rd* "
     "idq* dsb* ild_stall* lsd_* decode* op_cache* pm_inst_from_* pm_gct_* "
     "pm_ict_* pm_*ierat* *ipteg*"},

    {EVENT_STALL, "*backend* *be_bound* resource_stalls* cycle_activity_* memory_activity_* "
                  "exe_activity_* topdown_mem* uops_*stall* dispatch_stall* *dispatch*_stall* "
                  "de_dis_dispatch_token_stall* pm_cmplu_stall* pm_exec_stall* pm_cmpl_stall* "
                  "stall stall_slot"},

    /* perf's, Intel's, AMD's, Arm's and POWER's in turn. */
    {EVENT_CACHE_MISS, "cache_misses cache_references l1_dcache_* llc_* dtlb_* node_* mem_loads* "
                       "mem_stores*"},
    {EVENT_CACHE_MISS, "mem_* l1d l1d_* l2_* l3_* longest_lat_cache* last_level_cache_* offcore_* "
                       "ocr_* ld_blocks* load_* store_* misalign_mem_ref* lock_cycles* "
                       "cache_lock_cycles* data_mem_refs dcu_* bsq_cache_reference* "
                       "machine_clears_memory_ordering"},
    {EVENT_CACHE_MISS, "data_cache_* *dtlb* *_d_tlb* ls_dc_accesses ls_*fills* ls_refills* "
                       "ls_mab_alloc* ls_dispatch* ls_locks* *data_cache_fills* locked_op* "
                       "requests_to_l2* retired_lock_instructions*"},
    {EVENT_CACHE_MISS, "l[23]d_* ll_cache* remote_access* ld_retired st_retired ld_spec st_spec "
                       "ldst_spec ldrex_spec strex_* memory tlb_miss tlb_access"},
    {EVENT_CACHE_MISS, "pm_ld_* pm_st_* pm_data_from_* pm_mrk_data_from_* pm_mrk_ld_* pm_larx* "
                       "pm_stcx* pm_*derat*"},

    /* Work done, of whatever sort. */
    {EVENT_NOT_MEMORY, "instructions inst_retired* instr_retired* instruction*_retired* inst_spec "
                       "retired_* ex_ret_* uops_* pm_inst_* pm_run_inst_* fp_* arith_* simd_*"},
};

bool event_is_of_spe(const char *name)
{
    return spelling_among(name, "memory l1d-miss l1d-access llc-miss llc-access tlb-miss "
                                "tlb-access remote-access branch branch-miss");
}

EventKind kind_of_name(const char *name)
{
    g_auto(Spelling) spelling = spelling_parse(name);
    if (g_str_equal(spelling.pmu, "ibs_op"))
        return EVENT_TIME;
    if (!spelling_is_core(&spelling))
        return g_str_equal(spelling.pmu, "ibs_fetch") ? EVENT_NOT_MEMORY : EVENT_UNKNOWN;
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
        if (spelling_among(spelling.words, rules[i].globs))
            return rules[i].kind;
    return EVENT_UNKNOWN;
}
