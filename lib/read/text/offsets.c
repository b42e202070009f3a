#include "read/text/offsets.h"

/* The lowest offset that a run of instructions without any can start at. */
static uint64_t after_back_targets(const ShownInstruction *run, size_t count, uint64_t step)
{
    uint64_t start = step;
    for (size_t i = 0; i < count; i++)
        start = MAX(start, run[i].back_target + step);
    return start;
}

void offsets_estimate(ShownInstruction *instructions, size_t count, Machine machine)
{
    uint64_t step = machine == MACHINE_AARCH64 || machine == MACHINE_PPC64 ? 4 : 1, lowest = 0;
    for (size_t first = 0, length; first < count; first += length) {
        ShownInstruction *run = instructions + first;
        for (length = 1; first + length < count; length++)
            if (run[length].has_address || run[length].listed.after_gap)
                break;
        bool ends_at_offset = first + length < count && !run[length].listed.after_gap;
        uint64_t end = ends_at_offset ? run[length].listed.address : 0, size = length * step;
        uint64_t start = run->has_address ? run->listed.address
                         : ends_at_offset ? end - MIN(end, size)
                                          : after_back_targets(run, length, step);
        start = MAX(start, lowest);
        if (step == 1 && end > start + size && end - start <= length * LONGEST_INSTRUCTION)
            size = end - start;
        for (size_t i = 0; i < length; i++)
            run[i].listed.address = start + size * i / length;
        lowest = run[length - 1].listed.address + step;
    }
}
