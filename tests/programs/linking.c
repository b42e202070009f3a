/* A little of everything that gives a library symbols, PLT stubs and unwinding tables. */
extern int imported(int), counter;
int table[4];

__attribute__((used)) static int plain(int n)
{
    return table[n & 3];
}

static int (*choose(void))(int)
{
    return plain;
}

__attribute__((visibility("hidden"))) int chosen(int) __attribute__((ifunc("choose")));

static void release(const int *n)
{
    imported(*n);
}

int exported(int n)
{
    __attribute__((cleanup(release))) int held = n;
    return imported(held) + chosen(counter);
}

/* In the older ABI of POWER, a function's symbol names a descriptor. */
#ifdef __powerpc64__
__asm__(".pushsection .opd, \"aw\"\n"
        ".type described, @function\n"
        "described: .quad plain, 0, 0\n"
        ".popsection");
#endif
