/*
 * The rule, over listings. Instructions are separated by semicolons, and lie four bytes apart.
 * "NAME:" starts a function at the next multiple of 0x100, and "..." is a gap. The sample falls on
 * the instruction marked with @, and its stack returns to the one marked with ^.
 */
#include "unit.h"

#include "blame/blame.h"

#include <inttypes.h>
#include <math.h>

typedef struct {
    EventKind event; /* EVENT_UNKNOWN, with no frequency, counts as time */
    uint64_t frequency;
    SampleFlags flags;
    StackFlags stack_flags;
    const char *cpu_id;
    const char *architecture; /* NULL for x86-64 */
} Setting;

typedef struct {
    Profile *profile;
    ImageStore *store;
    Diagnostics *diagnostics;
    Images *images;
    Callers *callers;
    Blame *blame;
    SampleKey sample;
} Scene;

static LocationId locate(Profile *profile, ModuleId module, uint64_t address, uint32_t flags)
{
    return profile_add_location(profile, &(Location){address, module, LOCATION_POSITIONED | flags});
}

/* Every instruction gets a count, so every function has samples. */
static void list_program(Scene *scene, const char *program, Setting setting)
{
    Profile *profile = scene->profile;
    ModuleId module = profile_add_module(profile, &(Module){MODULE_LINKED, "program"});
    Snapshot *listing = profile_snapshot(profile, module);
    g_auto(GStrv) lines = g_strsplit(program, ";", -1);
    uint64_t address = 0;
    for (size_t i = 0; lines[i]; i++, address += 4) {
        char *text = g_strstrip(lines[i]), *colon = strstr(text, ": ");
        if (colon) {
            *colon = '\0';
            address = (address | 0xff) + 1;
            snapshot_add(listing, FACT_FUNCTION, (Fact){address, .name = text});
            text = colon + 2;
        }
        if (strcmp(text, "...") == 0)
            continue;
        SampleKey key = {.location = locate(profile, module, address, 0), .flags = setting.flags};
        profile_add_count(profile, key, (Amount){1, 1});
        if (*text == '@')
            scene->sample.location = key.location;
        if (*text == '^') {
            LocationId frame = locate(profile, module, address, LOCATION_RETURN);
            scene->sample.stack =
                profile_add_stack(profile, (Stack){&frame, 1, setting.stack_flags});
        }
        bool after_gap = i && strcmp(lines[i - 1], "...") == 0;
        snapshot_add(listing, FACT_INSTRUCTION,
                     (Fact){address, 1, .text = text + strspn(text, "@^"), .number = after_gap});
    }
}

static Scene scene_new(const char *program, Setting setting)
{
    Scene scene = {.profile = profile_new(KEEP_ALL), .sample.flags = setting.flags};
    scene.profile->origin.cpu_id = setting.cpu_id;
    scene.profile->origin.architecture = setting.architecture ? setting.architecture : "x86_64";
    profile_add_event(scene.profile,
                      &(Event){"event", .kind = setting.event, .frequency = setting.frequency});
    list_program(&scene, program, setting);
    scene.store = image_store_new(&(ImageSearch){0}, NULL);
    scene.diagnostics = diagnostics_new();
    scene.images = images_new(scene.store, scene.profile, scene.diagnostics);
    scene.callers = callers_new(scene.profile, scene.images);
    scene.blame = blame_new(scene.profile, scene.images, scene.callers);
    return scene;
}

static void scene_clear(Scene *scene)
{
    blame_free(scene->blame);
    callers_free(scene->callers);
    images_free(scene->images);
    diagnostics_free(scene->diagnostics);
    image_store_free(scene->store);
    profile_free(scene->profile);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scene, scene_clear)

/* "ADDRESS KIND" for each suspect, then ! if it is exact or ? if it is doubtful. */
static char *describe(Suspects found)
{
    static const char *const marks[] = {"!", "", "?"};
    GString *text = g_string_new(NULL);
    double total = 0;
    for (uint32_t i = 0; i < found.count; i++) {
        const Suspect *suspect = &found.suspects[i];
        assert_int_equal(suspect->doubt != NULL, suspect->confidence == CONFIDENCE_LOW);
        g_string_append_printf(text, "%s%" PRIx64 " %s%s", i ? ", " : "",
                               suspect->instruction->address, instruction_kind_name(suspect->kind),
                               marks[suspect->confidence]);
        total += suspect->share;
    }
    assert_true(fabs(total - 1) < 1e-9);
    return g_string_free(text, false);
}

static void expect_with(Setting setting, const char *program, const char *expected)
{
    g_auto(Scene) scene = scene_new(program, setting);
    g_autofree char *found = describe(blame_sample(scene.blame, &scene.sample));
    assert_string_equal(found, expected);
}

static void expect(const char *program, const char *expected)
{
    expect_with((Setting){0}, program, expected);
}

/* After a first load, the next is above the suspicion of a mispredicted call. */
#define WARM "f: mov (%rsi),%rax; "

static void blame_goes_one_step_back(UNUSED_STATE)
{
    expect(WARM "mov (%rdi),%rbx; @mov %rax,0x18(%rsp)", "104 load");
    expect(WARM "mov (%rdi),%rbx; inc %rbx; @ret", "108 other");
    expect(WARM "lock xadd %eax,(%rdi); @ret", "104 atomic");
    expect(WARM "div %rcx; @ret", "104 divide");
    expect(WARM "pause; @ret", "104 pause");
    expect(WARM "@rep movsq %ds:(%rsi),%es:(%rdi); ret", "104 string");
}

static void at_a_join_the_costly_ways_share(UNUSED_STATE)
{
    expect(WARM "je 110; mov (%rsi),%rax; mov (%rdi),%rbx; @ret", "10c load");
    expect(WARM "je 10c; inc %eax; @ret", "104 other?, 108 other?");
    expect(WARM "jmp 10c; nopl (%rax); @ret", "104 other");
}

static void the_stack_is_not_costly(UNUSED_STATE)
{
    expect(WARM "mov 0x8(%rsp),%rbx; @ret", "104 other");
    expect(WARM "mov %rsp,%rbp; mov -0x8(%rbp),%rbx; @ret", "108 other");
    expect(WARM "mov %rdi,%rbp; mov -0x8(%rbp),%rbx; @ret", "108 load");
    expect("f: mov %rsp,%rbp; jmp 200; f.cold: mov -0x8(%rbp),%rbx; @ret", "200 other");
}

static void the_first_load_after_a_branch_is_doubtful(UNUSED_STATE)
{
    expect(WARM "je 100; inc %eax; mov (%rdi),%rbx; @ret", "10c load?");
    expect(WARM "call 900; mov (%rdi),%rbx; @ret", "108 load?");
    expect("f: mov (%rdi),%rbx; @ret", "100 load?");
}

static void a_counted_loop_and_a_chase_are_not(UNUSED_STATE)
{
    expect("f: mov (%rdi),%rbx; @add $8,%rdi; sub $1,%rcx; jne 100; ret", "100 load");
    expect("f: test %rcx,%rcx; je 118; mov (%rdi),%rbx; @add $8,%rdi; cmp %rdi,%rcx; jne 108; ret",
           "108 load");
    expect("f: nop; mov (%rdi),%rdi; @test %rdi,%rdi; jne 104; ret", "104 load");
    expect("f: nop; mov (%rsi,%rax,4),%eax; @test %eax,%eax; jne 104; ret", "104 load");
    expect_with((Setting){.architecture = "ppc64le"},
                "f: nop; ld r9,0(r3); @addi r3,r3,8; bdnz 104; blr", "104 load");

    /* The data ends the loop; an outer loop starts it again; a branch picks one of two children. */
    expect("f: nop; mov (%rdi),%rbx; @add $8,%rdi; test %rbx,%rbx; jne 104; ret", "104 load?");
    expect("f: nop; mov (%rdi),%rbx; @sub $1,%rcx; jne 104; mov %rbx,%rcx; jmp 104", "104 load?");
    expect("f: nop; cmp %rax,%rbx; jb 114; mov 8(%rdi),%rdi; @jmp 104; mov 16(%rdi),%rdi; jmp 104",
           "10c load?");
}

static void a_fault_keeps_its_samples(UNUSED_STATE)
{
    expect_with((Setting){.flags = SAMPLE_FAULTED}, WARM "@mov %rax,(%rdi); ret", "104 store");
}

static void exact_samples_are_only_as_good_as_the_processor(UNUSED_STATE)
{
    const char *pair = WARM "cmp %rax,(%rdi); @jne 100; ret", *load = "f: @mov (%rdi),%rax; ret";
    Setting intel = {.flags = SAMPLE_EXACT, .cpu_id = "GenuineIntel,6,79,1"};
    Setting amd = {.flags = SAMPLE_EXACT, .cpu_id = "AuthenticAMD,25,17,1"};
    expect_with(intel, pair, "104 load?");
    expect_with(intel, load, "100 load!");
    expect_with(amd, pair, "108 other?");
    expect_with(amd, load, "100 load?");
    intel.event = amd.event = EVENT_CACHE_MISS;
    expect_with(intel, pair, "104 load!");
    expect_with(amd, load, "100 load!");
}

static void fences_and_cheap_stores_wait_for_earlier_stores(UNUSED_STATE)
{
    expect("f: mov %rax,(%rdi); mov %rax,0x8(%rsp); mfence; @ret", "100 store?");
    expect("f: mov %rax,(%rdi); lock orq $0x0,(%rsp); @ret", "100 store?");
    expect("f: mov %rax,(%rdi); mov %rax,(%rsi); mov %rax,0x10(%rip); @ret",
           "104 store?, 100 store?");
    expect("f: mov %rax,(%rdi); push %rax; @ret", "100 store?");
    expect("f: mov %rax,(%rdi); xchg %rax,(%rsi); mfence; @ret", "108 fence");
    expect("f: mov %rax,(%rdi); mov %rax,(%rsi); @ret", "104 store");
    expect_with((Setting){.architecture = "aarch64"},
                "f: str x0, [x1]; adrp x2, 9000; str x0, [x2, #8]; @ret", "100 store?");
    expect_with((Setting){.architecture = "ppc64le"}, "f: std r9,0(r3); lwsync; @blr",
                "100 store?");
}

static void returns_and_cold_parts_are_followed(UNUSED_STATE)
{
    expect("f: call 200; @ret; g: ret", "200 other");
    expect("f: call 200; @ret; g: je 300; ret; h: ret", "204 other?, 300 other?");
    expect("f: call *0x8(%rdi); @ret", "100 other?");
    expect("f: je 200; ret; f.cold: @ud2", "100 other");
    expect("f: jmp 200; @ret; f.cold: jmp 104", "200 other");
}

static void an_entry_is_blamed_on_its_caller(UNUSED_STATE)
{
    expect(WARM "call *0x8(%rdi); ^call 200; ret; g: @ret", "104 load");
    expect(WARM "call 200; ^ret; g: jmp 300; h: @ret", "200 other");
    expect(WARM "call 200; call 200; ret; g: @ret", "104 other?, 108 other?");
    expect("f: @ret", "100 other?");

    /* A chain of frame pointers skips the caller of a function that has no frame yet. */
    Setting chain = {.stack_flags = STACK_FRAME_POINTERS};
    expect_with(chain, WARM "call *0x8(%rdi); ^ret; g: call 300; ret; h: @ret", "200 other?");
    expect_with(chain, WARM "call 200; ^ret; g: call *(%rdi); ret; h: @ret", "200 load?");
}

static void nothing_is_blamed_across_the_unknown(UNUSED_STATE)
{
    expect(WARM "mov (%rdi),%rbx; ...; @ret", "10c other?");
    expect(WARM "mov (%rdi),%rbx; (bad); @ret", "10c other?");
    expect("f: mov %rax,(%rdi); ...; mfence; @ret", "108 fence");
    expect(WARM "jmp *(%rdi); @ret", "104 load?");
    expect_with((Setting){EVENT_CACHE_MISS}, WARM "...; inc %eax; @ret", "10c other?");
}

static void only_intel_fuses_a_comparison_with_its_branch(UNUSED_STATE)
{
    Setting intel = {.cpu_id = "GenuineIntel,6,85,4"}, amd = {.cpu_id = "AuthenticAMD,25,17,1"};
    expect_with(intel, WARM "cmp %rax,(%rdi); jne 900; @ret", "104 load?");
    expect_with(intel, WARM "cmp %rax,(%rdi); jne 110; ret; @ret", "104 load?");
    expect_with(intel, WARM "cmpq $0x0,(%rdi); jne 900; @ret", "108 other");
    expect_with(amd, WARM "cmp %rax,(%rdi); jne 900; @ret", "108 other");
}

static void each_kind_of_event_has_its_treatment(UNUSED_STATE)
{
    const char *near = WARM "mov (%rdi),%rbx; @mov (%rdx),%rcx";
    const char *far = WARM "mov (%rdi),%rbx; pop %rcx; inc %rbx; @ret";
    expect_with((Setting){EVENT_TIME, .flags = SAMPLE_EXACT}, near, "108 load!");
    expect_with((Setting){EVENT_STALL}, near, "104 load");
    expect_with((Setting){EVENT_STALL}, far, "104 load?");
    expect_with((Setting){EVENT_CACHE_MISS}, far, "104 load?");
    expect_with((Setting){EVENT_NOT_MEMORY}, near, "108 other?");
    expect_with((Setting){EVENT_NOT_MEMORY, .flags = SAMPLE_EXACT}, near, "108 other!");
    expect_with((Setting){EVENT_WAIT}, near, "108 other");
    expect_with((Setting){EVENT_UNKNOWN, .frequency = 1000}, near, "104 load?");
}

static char *random_program(GRand *random)
{
    static const char *const names[] = {"f", "f.cold", "g", "h"};
    static const char *const plain[] = {"mov (%rdi),%rax",
                                        "mov %rax,(%rdi)",
                                        "push %rax",
                                        "mfence",
                                        "nop",
                                        "ret",
                                        "(bad)",
                                        "...",
                                        "jmp *%rax",
                                        "call *(%rax)",
                                        "cmp %rax,(%rdi)",
                                        "rep stosb"};
    static const char *const jumps[] = {"jne", "jmp", "call"};
    GString *program = g_string_new(NULL);
    for (int line = 0; line < 4 * 12; line++) {
        g_string_append(program, line ? "; " : "");
        if (line % 12 == 0)
            g_string_append_printf(program, "%s: inc %%rax", names[line / 12]);
        else if (g_rand_int_range(random, 0, 3))
            g_string_append(program, plain[g_rand_int_range(random, 0, G_N_ELEMENTS(plain))]);
        else
            g_string_append_printf(program, "%s %x", jumps[g_rand_int_range(random, 0, 3)],
                                   0x100 * g_rand_int_range(random, 1, 5) +
                                       4 * MAX(g_rand_int(random) % 16, 4) - 16);
    }
    return g_string_free(program, false);
}

/* describe() checks that the shares add up to one. */
static void samples_are_conserved_in_any_order(UNUSED_STATE)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 300; round++) {
        g_autofree char *program = random_program(random);
        Setting setting = {round % (EVENT_WAIT + 1), .cpu_id = round % 5 ? NULL : "GenuineIntel"};
        g_auto(Scene) scene = scene_new(program, setting);
        g_autoptr(Blame) backwards = blame_new(scene.profile, scene.images, scene.callers);
        for (uint32_t i = scene.profile->counts.count; i--;)
            blame_sample(backwards, &profile_count(scene.profile, i)->key);
        for (uint32_t i = 0; i < scene.profile->counts.count; i++) {
            const SampleKey *sample = &profile_count(scene.profile, i)->key;
            g_autofree char *first = describe(blame_sample(scene.blame, sample));
            g_autofree char *second = describe(blame_sample(backwards, sample));
            assert_string_equal(first, second);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blame_goes_one_step_back),
        cmocka_unit_test(at_a_join_the_costly_ways_share),
        cmocka_unit_test(the_stack_is_not_costly),
        cmocka_unit_test(the_first_load_after_a_branch_is_doubtful),
        cmocka_unit_test(a_counted_loop_and_a_chase_are_not),
        cmocka_unit_test(a_fault_keeps_its_samples),
        cmocka_unit_test(exact_samples_are_only_as_good_as_the_processor),
        cmocka_unit_test(fences_and_cheap_stores_wait_for_earlier_stores),
        cmocka_unit_test(returns_and_cold_parts_are_followed),
        cmocka_unit_test(an_entry_is_blamed_on_its_caller),
        cmocka_unit_test(nothing_is_blamed_across_the_unknown),
        cmocka_unit_test(only_intel_fuses_a_comparison_with_its_branch),
        cmocka_unit_test(each_kind_of_event_has_its_treatment),
        cmocka_unit_test(samples_are_conserved_in_any_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
