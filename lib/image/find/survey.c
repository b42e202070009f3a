#include "image/find/survey.h"

enum { NOTABLE_PERCENT = 1 };

/* How much of a profile each module has to do with, in samples. */
typedef struct {
    uint64_t samples;
    uint32_t latest; /* the last count that went into them, plus one */
} Part;

typedef struct {
    GArray *parts; /* by ModuleId */
    uint32_t counts_seen;
    uint64_t samples_seen;
} Parts;

struct Survey {
    const Profile *profile;
    Siblings siblings;
    guint modules_seen;
    GPtrArray *locations; /* by ModuleId: a GArray of LocationIds, or NULL */
    uint32_t locations_seen;
    Parts own;
    Parts below; /* with the module among the callers */
};

static void free_array(void *array)
{
    if (array)
        g_array_unref(array);
}

Survey *survey_new(const Profile *profile)
{
    Survey *survey = g_new(Survey, 1);
    *survey = (Survey){
        .profile = profile,
        .siblings.names = g_hash_table_new(g_str_hash, g_str_equal),
        .locations = g_ptr_array_new_with_free_func(free_array),
        .own.parts = g_array_new(FALSE, TRUE, sizeof(Part)),
        .below.parts = g_array_new(FALSE, TRUE, sizeof(Part)),
    };
    return survey;
}

void survey_free(Survey *survey)
{
    g_array_unref(survey->below.parts);
    g_array_unref(survey->own.parts);
    g_ptr_array_unref(survey->locations);
    g_hash_table_unref(survey->siblings.names);
    g_free(survey);
}

static void note_name(OnlyName *only, const char *name)
{
    only->has_rival |= only->name && only->name != name;
    only->name = name;
}

const Siblings *survey_siblings(Survey *survey)
{
    Siblings *siblings = &survey->siblings;
    for (; survey->modules_seen < survey->profile->modules->len; survey->modules_seen++) {
        const Module *module = profile_module(survey->profile, survey->modules_seen);
        g_hash_table_add(siblings->names, (char *)module->name);
        if (module->kind == MODULE_KERNEL && !siblings->kernel)
            siblings->kernel = module;
        if (module->is_program)
            note_name(&siblings->program, module->name);
        if (module->is_program && file_check_is_refusal(module->check))
            note_name(&siblings->lost_program, module->name);
    }
    return siblings;
}

const GArray *survey_locations(Survey *survey, ModuleId module)
{
    const Profile *profile = survey->profile;
    g_ptr_array_set_size(survey->locations, (int)profile->modules->len);
    GArray **ids = (GArray **)survey->locations->pdata;
    for (; survey->locations_seen < profile->locations.count; survey->locations_seen++) {
        const Location *location = profile_location(profile, survey->locations_seen);
        if (!(location->flags & LOCATION_POSITIONED))
            continue;
        if (!ids[location->module])
            ids[location->module] = g_array_new(FALSE, FALSE, sizeof(LocationId));
        g_array_append_val(ids[location->module], survey->locations_seen);
    }
    return ids[module];
}

static uint64_t part_of(Survey *survey, Parts *kind, ModuleId module)
{
    const Profile *profile = survey->profile;
    Part *parts = (Part *)g_array_set_size(kind->parts, profile->modules->len)->data;
    while (kind->counts_seen < profile->counts.count) {
        const Count *count = profile_count(profile, kind->counts_seen++);
        uint64_t samples = MAX(count->amount.samples, 1);
        kind->samples_seen += samples;
        Stack stack = kind == &survey->own ? (Stack){&count->key.location, 1}
                                           : profile_stack(profile, count->key.stack);
        for (uint32_t i = 0; i < stack.depth; i++) {
            Part *part = &parts[profile_location(profile, stack.frames[i])->module];
            part->samples += part->latest == kind->counts_seen ? 0 : samples;
            part->latest = kind->counts_seen;
        }
    }
    return parts[module].samples;
}

bool survey_has_samples(Survey *survey, ModuleId module)
{
    return part_of(survey, &survey->own, module) > 0;
}

bool survey_is_minor(Survey *survey, ModuleId module)
{
    uint64_t own = part_of(survey, &survey->own, module);
    if (own && profile_module(survey->profile, module)->kind != MODULE_ANONYMOUS)
        return false;
    return (own + part_of(survey, &survey->below, module)) * 100 <
           survey->own.samples_seen * NOTABLE_PERCENT;
}
