#include "events/arm.h"

#include <glib.h>

static const ArmEvent events[] = {
    {0x01, "L1I_CACHE_REFILL", "instruction fetches that missed L1"},
    {0x02, "L1I_TLB_REFILL", "instruction fetches that missed the first TLB"},
    {0x03, "L1D_CACHE_REFILL", "data accesses that missed L1"},
    {0x04, "L1D_CACHE", "data accesses to L1"},
    {0x05, "L1D_TLB_REFILL", "data accesses that missed the first TLB"},
    {0x06, "LD_RETIRED", "loads completed"},
    {0x07, "ST_RETIRED", "stores completed"},
    {0x08, "INST_RETIRED", "instructions completed"},
    {0x10, "BR_MIS_PRED", "mispredicted branches, speculative ones included"},
    {0x11, "CPU_CYCLES", "cycles"},
    {0x12, "BR_PRED", "predictable branches, speculative ones included"},
    {0x13, "MEM_ACCESS", "data accesses"},
    {0x14, "L1I_CACHE", "instruction fetches from L1"},
    {0x16, "L2D_CACHE", "accesses to L2"},
    {0x17, "L2D_CACHE_REFILL", "accesses that missed L2"},
    {0x1b, "INST_SPEC", "instructions, speculative ones included"},
    {0x21, "BR_RETIRED", "branches completed"},
    {0x22, "BR_MIS_PRED_RETIRED", "mispredicted branches completed"},
    {0x23, "STALL_FRONTEND", "cycles with no instruction to issue"},
    {0x24, "STALL_BACKEND", "cycles in which the back end took no instruction"},
    {0x2a, "L3D_CACHE_REFILL", "accesses that missed L3"},
    {0x2b, "L3D_CACHE", "accesses to L3"},
    {0x31, "REMOTE_ACCESS", "accesses to another socket"},
    {0x34, "DTLB_WALK", "data accesses that walked the page tables"},
    {0x35, "ITLB_WALK", "instruction fetches that walked the page tables"},
    {0x36, "LL_CACHE_RD", "reads of the last cache"},
    {0x37, "LL_CACHE_MISS_RD", "reads that missed the last cache"},
    {0x4005, "STALL_BACKEND_MEM", "cycles in which the back end waited for memory"},
};

const ArmEvent *arm_common_event(uint64_t code)
{
    for (size_t i = 0; i < G_N_ELEMENTS(events); i++)
        if (events[i].code == code)
            return &events[i];
    return NULL;
}
