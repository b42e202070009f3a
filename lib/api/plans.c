/* Planning a recording. An hl_plan is a Plan. */
#include "api/handles.h"
#include "record/plan.h"
#include "runs/figures.h"

hl_plan *hl_plan_new(int pid, unsigned frequency, unsigned stack_size, hl_error **error)
{
    g_autoptr(GError) failure = NULL;
    Abilities abilities = event_abilities();
    Plan *plan = plan_new(&abilities, pid, (Sampling){frequency, stack_size}, &failure);
    if (!plan)
        error_export(failure, error);
    return (hl_plan *)plan;
}

const char *const *hl_plan_options(const hl_plan *plan)
{
    return plan_options((const Plan *)plan);
}

bool hl_plan_reduce(hl_plan *plan)
{
    return plan_reduce((Plan *)plan);
}

void hl_plan_observe(hl_plan *plan, int pid)
{
    plan_observe((Plan *)plan, pid);
}

const char *hl_plan_unseen(hl_plan *plan)
{
    return plan_unseen((Plan *)plan);
}

const char *hl_plan_binaries(const hl_plan *plan)
{
    return plan_binaries((const Plan *)plan);
}

/* Only the figures are kept, since the output may be anything at all. */
bool hl_plan_finish(hl_plan *plan, const char *path, const char *output, uint64_t start,
                    uint64_t end, hl_error **error)
{
    g_autoptr(GError) failure = NULL;
    g_autoptr(Output) lines = output ? output_new(output, strlen(output)) : NULL;
    g_auto(RunFigures) figures = lines ? figures_of_output(lines, NULL) : NO_FIGURES;
    g_autofree char *text = figures_have_result(&figures) ? figures_text(&figures) : NULL;
    return plan_finish((Plan *)plan, path, text, start, end, &failure) ||
           error_export(failure, error);
}

void hl_plan_free(hl_plan *plan)
{
    plan_free((Plan *)plan);
}
