/* Which of libpfm's tables describes a recorded CPU. libpfm itself only knows the host's. */
#pragma once

/* For perf's CPUID header and the event's PMU, or NULL; NULL if no installed table is sure to fit.
 */
const char *cpu_table_for_id(const char *cpu_id, const char *pmu);

/* For the name on opreport's "CPU:" line or in its XML; NULL likewise. */
const char *cpu_table_for_name(const char *cpu);
