#include "view/evidence.h"

#include "base/text.h"
#include "image/symbols/names.h"

#include <math.h>

/* An estimate deserves two digits at most. */
static NumberText size_text(uint64_t bytes)
{
    static const char *const units[] = {"bytes", "KB", "MB", "GB", "TB"};
    size_t unit = 0;
    for (; bytes >= 10000 && unit + 1 < G_N_ELEMENTS(units); unit++)
        bytes = (bytes + 512) / 1024;
    if (bytes >= 1000 && unit + 1 < G_N_ELEMENTS(units))
        bytes = (bytes + 512) / 1024, unit++;
    NumberText size;
    g_snprintf(size.text, sizeof size.text, "%u %s", (unsigned)bytes, units[unit]);
    return size;
}

static void append_share(GString *text, const Cause *cause)
{
    g_string_append_printf(text, "%.0f%% of %s samples ", 100 * cause->share,
                           text_grouped((uint64_t)llround(cause->samples)).text);
}

static void append_rivals(GString *text, const Cause *cause)
{
    bool is_one = cause->rival_threads == 1;
    if (is_one)
        g_string_append(text, "another thread");
    else
        g_string_append_printf(text, "%s threads", text_grouped(cause->rival_threads).text);
    g_string_append_printf(text, " %s%s", cause->rivals_write ? "write" : "read",
                           is_one ? "s" : "");
    g_autofree char *code = cause->rival_code ? name_brief(cause->rival_code) : NULL;
    if (code)
        g_string_append_printf(text, ", in %s", code);
    if (cause->kind == CAUSE_SHARED && cause->is_false_sharing)
        g_string_append(text, ", at other bytes: false sharing");
}

static void append_levels(GString *text, const Cause *cause)
{
    g_string_append_printf(text, "%.0f%% of the latency of %s memory samples is %s",
                           100 * cause->share, text_grouped((uint64_t)llround(cause->samples)).text,
                           cause->kind == CAUSE_SHARED    ? "for lines from another core"
                           : cause->kind == CAUSE_COMPACT ? "for hits in the core's own caches"
                                                          : "for misses of the core's own caches");
    if (cause->kind == CAUSE_SHARED && cause->rival_threads)
        append_rivals(g_string_append(text, "; lines that "), cause);
}

static void append_footprint(GString *text, const Cause *cause)
{
    append_share(text, cause);
    if (cause->kind == CAUSE_COMPACT)
        g_string_append_printf(text,
                               "are within %s, with no writer in sight: a mispredicted branch, a "
                               "chain of hits, or eviction between uses",
                               size_text(cause->bytes).text);
    else
        g_string_append_printf(
            text, "are on seldom seen lines, over %s or more%s", size_text(cause->bytes).text,
            cause->kind ? ", in no order" : "; a longer recording or perf mem would tell");
}

static void append_evidence(GString *text, const Cause *cause)
{
    switch (cause->ground) {
    case GROUND_NONE:
        break;
    case GROUND_NO_REGISTERS:
        g_string_append(text, "there are no data addresses; hotlock-record would tell");
        break;
    case GROUND_ADDRESS_LOST:
        g_string_append(text, "the samples do not show its address; perf mem would tell");
        break;
    case GROUND_FEW_SAMPLES:
        g_string_append(text, "too few samples have its address; a longer recording would tell");
        break;
    case GROUND_JUST_TOUCHED:
        append_share(text, cause);
        g_string_append(text, "are on a line that a load just before it has already fetched");
        break;
    case GROUND_LEVELS:
        append_levels(text, cause);
        break;
    case GROUND_RIVALS:
        append_share(text, cause);
        append_rivals(g_string_append(text, "are on lines that "), cause);
        g_string_append(text, cause->kind ? "" : "; perf c2c would tell");
        break;
    case GROUND_CHANGES:
        g_string_append_printf(text,
                               "the value had changed in %.0f%% of the samples that could tell, %s",
                               100 * cause->share,
                               cause->kind ? "though no writer was sampled"
                                           : "perhaps by its own thread; perf c2c would tell");
        break;
    case GROUND_FOOTPRINT:
        append_footprint(text, cause);
        break;
    case GROUND_VALUES:
        append_share(text, cause);
        g_string_append(text, "loaded a new value with nobody to write it; its address is gone");
        break;
    case GROUND_ORDER:
        append_share(text, cause);
        g_string_append_printf(
            text, "are in order, over %s or more%s", size_text(cause->bytes).text,
            cause->kind ? ": probably prefetched" : ", but far apart; perf mem would tell");
        break;
    }
}

const char *cause_evidence(Analysis *analysis, const Cause *cause)
{
    g_autoptr(GString) text = g_string_new(NULL);
    append_evidence(text, cause);
    if (cause->faulted_share >= NOTABLE_FAULTS)
        g_string_append_printf(text, "; %.0f%% follow a page fault", 100 * cause->faulted_share);
    return text->len ? string_pool_keep(analysis->strings, text->str) : NULL;
}
