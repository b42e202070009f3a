/*
 * As fields.c, for casts and for what is no member. In the traps, the
 * member that a careless reading gives is not in the list.
 */
#include "fields_casts.h"

#define KEEP __attribute__((noinline, used))

struct slot {
    unsigned start : 15, state : 2, length : 15;
};

struct page {
    long first, second;
    unsigned short lower, upper;
    int checksum;
    struct slot slots[];
};
typedef struct page *PagePointer;

struct pair {
    long left, second;
};

struct triple {
    long one, two, three;
};

struct list {
    int length;
    void *data;
    int *numbers;
};

long counter;
int before[16] = {1}, after[16] = {2};
int *cursor;

/* touches: page.checksum */
KEEP int by_typedef(char *page)
{
    return ((PagePointer)page)->checksum;
}

/* touches: triple.two */
KEEP long recast(struct pair *pair)
{
    return ((struct triple *)pair)->two;
}

/* touches: pair.left triple.three */
KEEP long recast_beside(struct pair *pair)
{
    return pair->left + ((struct triple *)pair)->three;
}

/* touches: page.upper */
KEEP int by_macro(void *page)
{
    return IS_NEW(page);
}

/* touches: page.lower */
KEEP int pasted(void *page)
{
    return GET(page, low);
}

/* touches: page.slots[].start */
KEEP unsigned by_address(char *page, int number)
{
    return SLOT_START(SLOT(page, number));
}

/* touches: page.first triple.three */
KEEP long two_pointers(void *page, void *triple)
{
    return PAGE(page)->first / ((struct triple *)triple)->three;
}

/* touches: page.checksum */
KEEP int computed(char *pages, long index)
{
    return ((struct page *)(pages + index * 4096))->checksum;
}

/* touches: offsets[] *offsets? page.checksum */
KEEP long in_loop(char *bytes, const int *offsets, long count)
{
    long sum = 0;
    for (long i = 0; i < count; i++)
        sum += ((struct page *)(bytes + offsets[i]))->checksum;
    return sum;
}

/* touches: offsets[] */
KEEP long trap_offset(char *bytes, const long *offsets, long i)
{
    return (long)&((struct triple *)(bytes + offsets[i]))->one;
}

/* touches: list.data triple.three */
KEEP long loaded(struct list *list)
{
    return ((struct triple *)list->data)->three;
}

/* touches: page.second */
KEEP void stored(void *page, long value)
{
    PAGE(page)->second = value;
}

/* touches: triple.two */
KEEP long not_bytes(long *words)
{
    return ((struct triple *)words)->two;
}

/* touches: */
KEEP long trap_address(void *page, void *other)
{
    return (long)&PAGE(page)->second ^ ((long *)other)[1];
}

/* touches: */
KEEP long trap_size(void *other)
{
    return sizeof(PAGE(other)->second) * ((long *)other)[1];
}

/* touches: */
KEEP long trap_dead(void *page, void *other)
{
    return sizeof(char) == 2 ? PAGE(page)->second : ((long *)other)[1];
}

/* touches: */
KEEP long trap_comment(void *other)
{
    return ((long *)other)[1] /* PAGE(other)->second */ + sizeof "PAGE(other)->second";
}

/* touches: */
KEEP long trap_call(void *page, char *other)
{
    long copy;
    return __builtin_memcpy(&copy, other + 8, 8), copy + (0 ? PAGE(page)->second : 0);
}

/* touches: triple.one? */
KEEP long trap_folded(char *bytes)
{
    return ((struct triple *)(bytes + 8))->one + (0 ? ((struct triple *)(bytes + 8))->two : 0);
}

/* touches: triple.one? */
KEEP long trap_moved(char *bytes)
{
    char *moved = bytes + 8;
    return ((struct triple *)moved)->one + (0 ? ((struct triple *)moved)->two : 0);
}

/* touches: pair.second? */
KEEP long trap_definitions(void *pointer)
{
    return EITHER(pointer)->second;
}

/* touches: */
KEEP long trap_choice(void *pointer, int which)
{
    return which ? PAGE(pointer)->second : ((struct triple *)pointer)->two;
}

/* If one instruction does for both lines, it is neither's. See test_merged_casts. */
KEEP long merged(void *pointer, int which)
{
    if (which)
        return PAGE(pointer)->second;
    return ((struct triple *)pointer)->two;
}

/* touches: counter */
KEEP long global(void)
{
    return counter;
}

/* touches: after[] */
KEEP int global_element(long i)
{
    return after[i];
}

/* touches: after[]? */
KEEP int trap_next_array(long i)
{
    return after[i - 16];
}

/* touches: before[]? */
KEEP int trap_last_array(long i)
{
    return before[i - 16];
}

/* touches: cursor *cursor */
KEEP int global_target(void)
{
    return *cursor;
}

/* touches: numbers[] */
KEEP int element(const int *numbers, long i)
{
    return numbers[i];
}

/* touches: list.numbers list.numbers[] */
KEEP int member_element(struct list *list, long i)
{
    return list->numbers[i];
}

/* touches: squares[]? */
KEEP int first_of_equals(long i)
{
    static const int squares[] = {0, 1, 4, 9, 16, 25, 36, 49, 64};
    return squares[i];
}

/* touches: areas[]? */
KEEP int trap_equal_array(long i)
{
    static const int areas[] = {0, 1, 4, 9, 16, 25, 36, 49, 64};
    return areas[i] + 1;
}
