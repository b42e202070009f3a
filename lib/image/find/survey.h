/* What a profile as a whole shows of its modules. It keeps up with a profile that is being read. */
#pragma once

#include "profile/profile.h"

typedef struct Survey Survey;

Survey *survey_new(const Profile *profile);
void survey_free(Survey *survey);

/* The name of some modules, which counts only if they all have it. */
typedef struct {
    const char *name; /* NULL if there are none */
    bool has_rival;
} OnlyName;

/* What the searches in one profile need to know of its other modules. */
typedef struct {
    const Module *kernel; /* or NULL */
    OnlyName program;
    OnlyName lost_program; /* one that is known to be no longer at its path */
    GHashTable *names;     /* of all modules */
} Siblings;

const Siblings *survey_siblings(Survey *survey);

/* The LocationIds that have a position in the module, or NULL. */
const GArray *survey_locations(Survey *survey, ModuleId module);

/* Whether samples fell in the module itself, and not only in what it called. */
bool survey_has_samples(Survey *survey, ModuleId module);

/* Whether a mere caller, or generated code, has a part in too few samples to deserve a warning. */
bool survey_is_minor(Survey *survey, ModuleId module);
