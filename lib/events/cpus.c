#include "events/cpus.h"

#include "events/spelling.h"
#include "events/tables.h"

#include <string.h>

/* Globs over "vendor,family,model,stepping" in decimal, over Arm's MIDR, and over POWER's PVR. */
#define INTEL(model) "GenuineIntel,6," model ",* "
#define AMD(family, model) "AuthenticAMD," family "," model ",* "
#define MIDR(maker, part) "0x00000000" maker "?f" part "? "
#define ARM(part) MIDR("41", part)

#define ALDER_AND_RAPTOR_LAKE INTEL("151") INTEL("154") INTEL("183") INTEL("186") INTEL("191")

typedef struct {
    const char *table;
    const char *globs;
    const char *pmu; /* on a hybrid processor, the kind of core that the table is for */
} Match;

/* The first match counts of which the installed libpfm has the table. */
static const Match ids[] = {
    {"core", INTEL("15") INTEL("23") INTEL("29")},
    {"atom", INTEL("28") INTEL("38") INTEL("39") INTEL("53") INTEL("54")},
    {"nhm", INTEL("26") INTEL("30") INTEL("31")},
    {"nhm_ex", INTEL("46")},
    {"wsm", INTEL("37")},
    {"wsm_dp", INTEL("44") INTEL("47")},
    {"snb", INTEL("42")},
    {"snb_ep", INTEL("45")},
    {"ivb", INTEL("58")},
    {"ivb_ep", INTEL("62")},
    {"hsw", INTEL("60") INTEL("69") INTEL("70")},
    {"hsw_ep", INTEL("63")},
    {"bdw", INTEL("61") INTEL("71")},
    {"bdw_ep", INTEL("79") INTEL("86")},
    {"skl", INTEL("78") INTEL("94") INTEL("142") INTEL("158") INTEL("165") INTEL("166")},
    {"skx", "GenuineIntel,6,85,[0-4]"},
    {"clx", INTEL("85")},
    {"icl", INTEL("125") INTEL("126") INTEL("140") INTEL("141") INTEL("157") INTEL("167")},
    {"icx", INTEL("106") INTEL("108")},
    {"spr", INTEL("143")},
    {"emr", INTEL("207")},
    {"spr", INTEL("207")}, /* the same core */
    {"gnr", INTEL("173") INTEL("174")},
    {"adl_glc", ALDER_AND_RAPTOR_LAKE, "cpu_core"},
    {"adl_grt", ALDER_AND_RAPTOR_LAKE, "cpu_atom"},
    {"adl_grt", INTEL("190")},
    {"slm", INTEL("55") INTEL("74") INTEL("76") INTEL("77") INTEL("90")},
    {"glm", INTEL("92") INTEL("95")},
    {"tmt", INTEL("134") INTEL("150") INTEL("156")},
    {"knl", INTEL("87")},
    {"knm", INTEL("133")},
    {"amd64_fam10h_barcelona", AMD("16", "2")},
    {"amd64_fam10h_shanghai", AMD("16", "[4-6]")},
    {"amd64_fam10h_istanbul", AMD("16", "[89]")},
    {"amd64_fam15h_interlagos", AMD("21", "[0-2]")},
    {"amd64_fam17h_zen1",
     AMD("23", "?") AMD("23", "[1-3]?") AMD("23", "4[0-7]") AMD("23", "8?") AMD("23", "9[0-5]")},
    {"amd64_fam17h_zen2", AMD("23", "*")},
    {"amd64_fam19h_zen3", AMD("25", "?") AMD("25", "1[0-5]") AMD("25", "3[2-9]") AMD("25", "[4-8]?")
                              AMD("25", "9[0-5]")},
    {"amd64_fam19h_zen4", AMD("25", "1[6-9]") AMD("25", "2?") AMD("25", "3[01]") AMD("25", "9[6-9]")
                              AMD("25", "1[0-6]?") AMD("25", "17[0-5]")},
    {"amd64_fam1ah_zen5", AMD("26", "?") AMD("26", "[1-7]?") AMD("26", "9[6-9]") AMD("26", "1[01]?")
                              AMD("26", "12[0-7]") AMD("26", "20[89]") AMD("26", "21[0-5]")},
    {"amd64_fam1ah_zen6", AMD("26", "*")},
    {"arm_ac53", ARM("d03")},
    {"arm_ac55", ARM("d05")},
    {"arm_ac57", ARM("d07")},
    {"arm_ac72", ARM("d08")}, /* Graviton */
    {"arm_ac76", ARM("d0b")},
    {"arm_x4", ARM("d82")},
    {"arm_n1", ARM("d0c")}, /* Graviton 2, Ampere Altra */
    {"arm_n2", ARM("d49")},
    {"arm_n3", ARM("d8e")},
    {"arm_v1", ARM("d40")}, /* Graviton 3 */
    {"arm_v2", ARM("d4f")}, /* Graviton 4, Grace */
    {"arm_v3", ARM("d84")},
    {"arm_thunderx2", MIDR("42", "516") MIDR("43", "0af")},
    {"arm_a64fx", MIDR("46", "001")},
    {"arm_monaka", MIDR("46", "003")},
    {"arm_kunpeng", MIDR("48", "d01")},
    {"arm_olympus", MIDR("4e", "010")},
    /* For any other, as AmpereOne, and wherever libpfm was built for another architecture. */
    {ARM_COMMON_TABLE, MIDR("??", "???")},
    {"power8", "7[5-7],*"},
    {"power9", "78,*"},
    {"power10", "128,* 130,*"}, /* POWER11 has the same events */
};

/* Over the name in lower case, without anything but letters and digits. */
static const Match names[] = {
    {"core", "core2 intelcore2"},
    {"nhm", "intelcorei7 corei7 *nehalem*"},
    {"wsm", "*westmere*"},
    {"snb", "*sandybridge*"},
    {"ivb", "*ivybridge*"},
    {"hsw", "*haswell*"},
    {"bdw", "*broadwell*"},
    {"skl", "*skylake*"},
    {"slm", "*silvermont*"},
    {"glm", "*goldmont *goldmontmicro*"},
    {"atom", "intelatom atom"},
    {"amd64_k7", "athlon"},
    {"amd64_k8_revf", "amd64processors* hammer"},
    {"amd64_fam10h_barcelona", "*family10*"},
    {"amd64_fam15h_interlagos", "*family15h*"},
    {"arm_ac53", "*cortexa53* *armv8ca53"},
    {"arm_ac57", "*cortexa57* *armv8ca57"},
    {"power7", "*power7*"},
    {"power8", "*power8*"},
    {"power9", "*power9*"},
};

static const char *first_match(const Match *matches, size_t count, const char *text,
                               const char *pmu)
{
    for (const Match *match = matches; *text && match < matches + count; match++)
        if (spelling_among(text, match->globs) &&
            (!match->pmu || g_strcmp0(match->pmu, pmu) == 0) && tables_have(match->table))
            return match->table;
    return NULL;
}

const char *cpu_table_for_id(const char *cpu_id, const char *pmu)
{
    return cpu_id ? first_match(ids, G_N_ELEMENTS(ids), cpu_id, pmu) : NULL;
}

const char *cpu_table_for_name(const char *cpu)
{
    g_autoptr(GString) bare = g_string_new(NULL);
    for (; cpu && *cpu && *cpu != ','; cpu++)
        if (g_ascii_isalnum(*cpu))
            g_string_append_c(bare, g_ascii_tolower(*cpu));
    return first_match(names, G_N_ELEMENTS(names), bare->str, NULL);
}
