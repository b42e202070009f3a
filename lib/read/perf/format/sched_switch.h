/* The tracepoint sched:sched_switch, whose layout differs from kernel to kernel. */
#pragma once

#include "read/perf/format/decode.h"

bool attr_is_sched_switch(const Attr *attr, const Profile *profile);

/* Whether an event's samples are taken as a thread leaves the CPU. */
bool attr_marks_switches(const Attr *attr, const Profile *profile);

/* Sets `recording->sched_switch`, if the tracing data describes the tracepoint. */
void sched_switch_find_layout(Recording *recording, Cursor *tracing_data);

/* The two halves of a sample of the tracepoint. False if its layout is not known. */
bool sched_switch_parse(const Recording *recording, const Sample *sample, Switch *out, Switch *in);
