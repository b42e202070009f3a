/* The key that says why a stall is slow. */
#include "analysis/keys/key.h"

static const char *cause_value(Analysis *analysis, G_GNUC_UNUSED const Query *query,
                               const Portion *portion)
{
    Cause cause = portion->suspect ? analysis_cause(analysis, portion->suspect) : (Cause){0};
    return cause.ground ? cause_name(cause.kind) : key_without_access(analysis, portion);
}

static bool warn_without_addresses(Analysis *analysis, G_GNUC_UNUSED const Query *query,
                                   G_GNUC_UNUSED GError **error)
{
    if (!profile_has_data_addresses(analysis->profile))
        analysis_warn(analysis, "no sample has a known cause; record with hotlock-record, or with "
                                "-d --user-regs");
    return true;
}

const Key key_cause = {
    "cause",
    .needs = KEEP_FOR_CAUSES,
    .counting = COUNTS_BLAMED,
    .value = cause_value,
    .prepare = warn_without_addresses,
};
