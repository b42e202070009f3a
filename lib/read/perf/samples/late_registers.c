#include "read/perf/samples/late_registers.h"

/* It came with Ice Lake. Some older designs have later model numbers. */
static bool has_adaptive_pebs(const char *family_and_model)
{
    static const uint8_t older[] = {0x75, 0x7a, 0x85, 0x8e, 0x9e, 0xa5, 0xa6};
    char *rest;
    uint64_t family = g_ascii_strtoull(family_and_model, &rest, 10);
    uint64_t model = *rest ? g_ascii_strtoull(rest + 1, NULL, 10) : 0;
    return family > 15 ||
           (family == 6 && model >= 0x6a && !memchr(older, (uint8_t)model, sizeof older));
}

static bool is_at_least(const char *release, unsigned major, unsigned minor)
{
    char *rest;
    uint64_t first = g_ascii_strtoull(release ?: "", &rest, 10);
    return first > major ||
           (first == major && *rest && g_ascii_strtoull(rest + 1, NULL, 10) >= minor);
}

/* --intr-regs always asks. Since Linux 6.15, --user-regs asks too where PEBS is adaptive. */
bool registers_are_late(const Origin *origin, const Attr *attr)
{
    static const char intel[] = "GenuineIntel,";
    if (!origin->cpu_id || !g_str_has_prefix(origin->cpu_id, intel))
        return true;
    return !(attr->fields & HAS_REGS_INTR) && !(is_at_least(origin->kernel_release, 6, 15) &&
                                                has_adaptive_pebs(origin->cpu_id + strlen(intel)));
}
