#include "unit.h"

#include "locks/names.h"
#include "locks/oracle.h"
#include "locks/sharing.h"

enum { RBX = 3, RDI = 5 };

/* A function whose instructions are separated by semicolons, and lie at 0x100, 0x104 and so on. */
typedef struct {
    Function *function;
    LockCode code;
} Listed;

static Listed list(Machine machine, const char *name, const char *program)
{
    g_auto(GStrv) lines = g_strsplit(program, "; ", -1);
    g_autofree InstructionText *texts = g_new0(InstructionText, g_strv_length(lines));
    for (size_t i = 0; lines[i]; i++)
        texts[i] = (InstructionText){0x100 + 4 * i, lines[i]};
    g_autoptr(Catalogue) catalogue = catalogue_new();
    Function *function = function_parse(machine, texts, g_strv_length(lines));
    return (Listed){function, lock_code_find(catalogue, NULL, name, function)};
}

static void listed_clear(Listed *listed)
{
    g_free(listed->code.steps);
    function_free(listed->function);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Listed, listed_clear)

/* The phases have a letter for each instruction, or a dot. */
static void lock_time_is_found_in_code(UNUSED_STATE)
{
    static const struct {
        Machine machine;
        const char *program, *phases;
    } cases[] = {
        {MACHINE_X86_64, "mov (%rdi),%rax; add $1,%rax; mov %rax,(%rdi); ret", "...."},
        /* A counter and a reference count; then a try at a lock. */
        {MACHINE_X86_64, "lock addl $1,(%rdi); dec %esi; jne 100; ret", "...."},
        {MACHINE_X86_64, "lock subl $1,8(%rdi); je 10c; ret; jmp 900", "...."},
        {MACHINE_X86_64, "mov $1,%eax; xchg %eax,(%rdi); test %eax,%eax; jne 114; ret; ret",
         ".a...."},
        {MACHINE_X86_64, "lock orq $0,(%rsp); ret", ".."},
        {MACHINE_X86_64, "mov (%rdi),%eax; test %eax,%eax; jne 100; ret", "sss."},
        {MACHINE_X86_64, "mov (%rdi),%rdi; test %rdi,%rdi; jne 100; ret", "...."},
        {MACHINE_X86_64, "add $1,%rdi; cmpb $0,(%rdi); jne 100; ret", "...."},
        {MACHINE_X86_64,
         "mov 4(%rdi),%eax; add $4,%rdi; lea 1(%rax),%edx; lock cmpxchg %edx,(%rdi); jne 108; ret",
         "......"},
        /* A reader's lock: the same update, but one that waits if it finds a writer. */
        {MACHINE_X86_64,
         "mov (%rdi),%eax; test %eax,%eax; js 11c; lea 1(%rax),%edx; lock cmpxchg %edx,(%rdi); "
         "jne 104; ret; mov $202,%eax; syscall; jmp 100",
         "aaaaaa...."},
        /* The critical section of a loop that takes a lock at each turn is not lock time. */
        {MACHINE_X86_64,
         "pause; mov $1,%eax; xchg %eax,(%rdi); test %eax,%eax; jne 100; imul %rcx,%rcx; "
         "movl $0,(%rdi); jmp 104",
         "ssass.r."},
        {MACHINE_AARCH64, "ldaxr w1, [x0]; add w1, w1, #1; stlxr w2, w1, [x0]; cbnz w2, 100; ret",
         "....."},
        {MACHINE_AARCH64, "mov w3, #1; ldaxr w1, [x0]; stlxr w2, w3, [x0]; cbnz w2, 104; ret",
         ".aaa."},
        {MACHINE_AARCH64, "yield; ldar w1, [x0]; cbnz w1, 100; ret", "sss."},
        {MACHINE_PPC64, "lwarx r9,0,r3; addi r9,r9,1; stwcx. r9,0,r3; bne 100; blr", "....."},
        {MACHINE_PPC64, "li r8,1; lwarx r9,0,r3; stwcx. r8,0,r3; bne 104; blr", ".aaa."},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Listed) listed = list(cases[i].machine, "f", cases[i].program);
        char phases[16] = "";
        for (uint32_t at = 0; at < listed.function->count; at++)
            phases[at] =
                ".asr"[lock_code_phase(&listed.code, function_instruction(listed.function, at))];
        assert_string_equal(phases, cases[i].phases);
    }
}

static void a_lock_function_is_told_from_one_that_uses_a_lock(UNUSED_STATE)
{
    const char *with_store = "lock btsl $0,(%rdi); jb 100; movl $0,8(%rsi); ret";
    g_auto(Listed) bare = list(MACHINE_X86_64, "f", "lock btsl $0,(%rdi); jb 100; ret");
    g_auto(Listed) user = list(MACHINE_X86_64, "ReadBlock", with_store);
    g_auto(Listed) named = list(MACHINE_X86_64, "FastUnlock", with_store);
    assert_true(bare.code.is_own && !user.code.is_own && named.code.is_own);
    assert_int_equal(named.code.steps[0].phase, PHASE_RELEASING);
}

/* For samples at one instruction that are blamed on one or two others; -1 is none. */
static AccessRule rule_for(const char *program, int sampled, int blamed, int also_blamed)
{
    g_auto(Listed) listed = list(MACHINE_X86_64, "f", program);
    const Instruction *first = function_instruction(listed.function, blamed);
    const Instruction *second = function_instruction(listed.function, MAX(also_blamed, 0));
    Suspect suspects[] = {{NULL, first, first->kind}, {NULL, second, second->kind}};
    return access_rule(&listed.code, function_instruction(listed.function, sampled),
                       (Suspects){suspects, also_blamed < 0 ? 1 : 2}, sampled == blamed);
}

static void assert_address(AccessRule rule, Register base, int64_t displacement, unsigned flags)
{
    assert_true(rule.address.is_known);
    assert_int_equal(rule.address.base, base);
    assert_int_equal(rule.address.displacement, displacement);
    assert_int_equal(rule.flags & ~ACCESS_AWAITED, flags);
}

static void an_overwritten_register_gives_no_address(UNUSED_STATE)
{
    assert_address(rule_for("mov 8(%rdi),%rax; ret", 1, 0, -1), RDI, 8, ACCESS_READ);
    assert_false(rule_for("mov 8(%rax),%rax; ret", 1, 0, -1).address.is_known);
    assert_false(rule_for("mov 8(%rax),%rax; ret", 0, 0, -1).address.is_known);
    assert_false(rule_for("mov (%rdi,%rax,8),%eax; ret", 1, 0, -1).address.is_known);
    assert_false(rule_for("mov %fs:8(%rdi),%rax; ret", 1, 0, -1).address.is_known);
    assert_address(rule_for("mov %eax,(%rbx); nop; mfence; ret", 3, 0, -1), RBX, 0, ACCESS_WRITE);
    assert_false(rule_for("mov %eax,(%rbx); inc %rbx; mfence; ret", 3, 0, -1).address.is_known);
}

static void split_blame_gives_an_address_only_if_it_is_one(UNUSED_STATE)
{
    assert_true(rule_for("mov (%rdi),%eax; mov (%rdi),%ecx; ret", 2, 0, 1).address.is_known);
    assert_false(rule_for("mov (%rdx),%eax; mov (%rdi),%ecx; ret", 2, 0, 1).address.is_known);
}

static void a_spin_belongs_to_the_word_that_it_polls(UNUSED_STATE)
{
    const char *ticket = "mov $1,%eax; lock xadd %eax,(%rdi); lea 64(%rdi),%rbx; xor %edi,%edi; "
                         "pause; cmp (%rbx),%eax; jne 110; ret";
    assert_address(rule_for(ticket, 5, 4, -1), RBX, 0, ACCESS_LOCK | ACCESS_READ);
    const char *delay = "mov $9,%ecx; pause; dec %ecx; jne 104; mov $1,%eax; xchg %eax,16(%rdi); "
                        "test %eax,%eax; jne 100; ret";
    assert_address(rule_for(delay, 2, 1, -1), RDI, 16, ACCESS_LOCK | ACCESS_READ | ACCESS_WRITE);
    /* A copy of the address survives the instruction that overwrites the original. */
    const char *copied =
        "mov %rdi,%rax; lock xadd %rax,(%rax); test %eax,%eax; jne 114; ret; syscall; ret";
    assert_address(rule_for(copied, 2, 1, -1), RDI, 0, ACCESS_LOCK | ACCESS_READ | ACCESS_WRITE);
}

static const char *family_of(const Catalogue *catalogue, const char *function, Scope scope)
{
    const Family *family = catalogue_find(catalogue, function, scope)->family;
    return family ? family->name : "";
}

static void the_catalogue_knows_functions_however_they_are_spelt(UNUSED_STATE)
{
    static const char *const cases[][2] = {
        {"LWLockAcquire", "LWLock"},
        {".LWLockRelease", "LWLock"},
        {"LockBufHdr.isra.0", "buffer header"},
        {"PinBuffer", ""},
        {"absl::lts_20240722::Mutex::LockSlowLoop(absl::SynchWaitParams*, int)", "absl Mutex"},
        {"absl::Mutex::LockWhen(absl::Condition const&)", "absl CondVar"},
        {"parking_lot::raw_rwlock::RawRwLock::lock_shared_slow", "parking_lot RwLock"},
        {"je_malloc_mutex_lock_slow", "jemalloc mutex"},
        {"GOMP_critical_name_start", "OpenMP lock"},
        {"ssux_lock_impl<true>::wr_wait(unsigned int)", "InnoDB latch"},
        {"rocksdb::WriteThread::AwaitState", "RocksDB write queue"},
        {"__GI___pthread_mutex_lock", "pthread mutex"},
        {"pthread_rwlock_rdlock@@GLIBC_2.34", "pthread rwlock"},
        {"std::sys::sync::mutex::futex::Mutex::lock_contended", "Rust Mutex"},
        {"<std::sys::sync::rwlock::futex::RwLock>::write_contended", "Rust RwLock"},
        {"PolicyMutex<TTASEventMutex<GenericPolicy> >::enter(unsigned int)", "InnoDB mutex"},
        {"BufferGetBlockNumber", ""},
        {"clock_gettime", ""},
        {"mutex_lock", ""},
        {"", ""},
    };
    g_autoptr(Catalogue) catalogue = catalogue_new();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_string_equal(family_of(catalogue, cases[i][0], SCOPE_USER), cases[i][1]);
    assert_true(catalogue_hint(catalogue, "Table<int>::LockRow").is_lock);
    assert_false(catalogue_hint(catalogue, "Counted<(_Lock_policy)2>::_M_release").is_lock);
    assert_string_equal(family_of(catalogue, "mutex_lock", SCOPE_KERNEL), "kernel mutex");
    assert_int_equal(catalogue_find(catalogue, "pthread_rwlock_unlock", SCOPE_USER)->phase,
                     PHASE_RELEASING);
    assert_true(
        catalogue_extend(catalogue, "mine", "family a b\nspinning LW*Acq*\nignore s_lock", NULL));
    assert_string_equal(family_of(catalogue, "LWLockAcquire", SCOPE_USER), "a b");
    assert_string_equal(family_of(catalogue, "s_lock", SCOPE_USER), "");
    assert_true(catalogue_extend(catalogue, "mine", "family go\nacquiring runtime.lock2", NULL));
    assert_string_equal(family_of(catalogue, "runtime.lock2", SCOPE_USER), "go");
    assert_string_equal(family_of(catalogue, "runtime.mallocgc", SCOPE_USER), "");
}

static void names_cover_exactly_their_ranges(UNUSED_STATE)
{
    g_autoptr(Profile) profile = profile_new(KEEP_ALL);
    g_autoptr(Names) names = names_new();
    assert_true(names_extend(names, "names", "b /x+0x80 128\na /x+0 0x80\nc 0x5200 8", NULL));
    Access access = {.bias = 0x5000, .kind = MEMORY_SHARED};
    access.mapping = string_pool_id(profile->strings, "/x (deleted)");
    for (uint64_t offset; access.address < 0x300; access.address++) {
        const NamedRange *range = names_find(names, profile, &access, &offset);
        const char *expected = access.address < 0x80        ? "a"
                               : access.address < 0x100     ? "b"
                               : access.address / 8 == 0x40 ? "c"
                                                            : "";
        assert_string_equal(range ? range->name : "", expected);
    }
}

#define SHARING_OF(...)                                                                            \
    sharing_of((LineUse[]){__VA_ARGS__}, sizeof((LineUse[]){__VA_ARGS__}) / sizeof(LineUse))

static void sharing_needs_a_writer_and_evidence(UNUSED_STATE)
{
    assert_int_equal(SHARING_OF({1, 0, 8, true, 50}, {2, 8, 16, true, 50}), SHARING_FALSE);
    assert_int_equal(SHARING_OF({1, 0, 8, true, 20}, {2, 8, 16, false, 900}), SHARING_FALSE);
    assert_int_equal(SHARING_OF({1, 0, 8, true, 20}, {2, 4, 8, false, 900}), SHARING_TRUE);
    assert_int_equal(SHARING_OF({1, 0, 8, false, 50}, {2, 8, 16, false, 50}), SHARING_NONE);
    assert_int_equal(SHARING_OF({1, 0, 8, true, 50}, {1, 8, 16, true, 50}), SHARING_NONE);
    /* Both count, and both read a setting beside the counter; unless that is seen to change. */
    assert_int_equal(SHARING_OF({1, 0, 8, true, 400}, {2, 0, 8, true, 400}, {1, 8, 16, false, 30},
                                {2, 8, 16, false, 30}),
                     SHARING_FALSE);
    assert_int_equal(SHARING_OF({1, 0, 8, true, 400}, {2, 0, 8, true, 400}, {1, 8, 16, false, 30},
                                {2, 8, 16, false, 30, 0, true}),
                     SHARING_TRUE);
    assert_int_equal(SHARING_OF({1, 0, 8, true, 1}, {2, 8, 16, true, 1}), SHARING_UNKNOWN);
    /* One sample of setting up; a lock beside its data; neighbours that rarely meet on purpose. */
    assert_int_equal(SHARING_OF({1, 8, 16, true, 1}, {2, 0, 8, true, 900}), SHARING_NONE);
    assert_int_equal(SHARING_OF({1, 0, 4, true, 90}, {1, 8, 16, true, 5}, {2, 0, 4, true, 80}),
                     SHARING_TRUE);
    assert_int_equal(SHARING_OF({1, 0, 8, true, 90}, {1, 32, 40, true, 4}, {2, 32, 40, true, 80}),
                     SHARING_FALSE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lock_time_is_found_in_code),
        cmocka_unit_test(a_lock_function_is_told_from_one_that_uses_a_lock),
        cmocka_unit_test(an_overwritten_register_gives_no_address),
        cmocka_unit_test(split_blame_gives_an_address_only_if_it_is_one),
        cmocka_unit_test(a_spin_belongs_to_the_word_that_it_polls),
        cmocka_unit_test(the_catalogue_knows_functions_however_they_are_spelt),
        cmocka_unit_test(names_cover_exactly_their_ranges),
        cmocka_unit_test(sharing_needs_a_writer_and_evidence),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
