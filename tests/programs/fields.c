/*
 * Functions whose accesses are known by construction. The comment before each lists the fields
 * that it touches: no other may be named, and all must be, unless they end in "?".
 */
#define KEEP __attribute__((noinline, used))
#define INLINE static inline __attribute__((always_inline))

typedef struct {
    volatile unsigned value;
} Atomic;

struct node {
    long key;
    struct node *next;
    long value;
};

typedef struct {
    struct {
        int space, block;
    } tag;
    char flag;
    Atomic state;
    struct node *head;
    int counts[16];
    struct node inner;
    union {
        long whole;
        short half;
    };
} Desc, *DescPointer;

typedef union {
    Desc desc;
    char pad[256];
} Padded;

struct table {
    struct node ***directory;
    long length;
    struct node items[];
};

struct bits {
    unsigned low : 3, middle : 5;
    unsigned rest : 8;
};

struct variant {
    long kind;
    union {
        struct {
            union {
                int count;
                unsigned id;
            };
        } a;
        struct {
            int code;
        } b;
    } as;
};

struct other {
    long first, second, third;
};

struct node pool[64];
static struct other totals;
struct table *current;
volatile long sink;

/* touches: node.key node.next node.value */
KEEP long walk(struct node *node, long key)
{
    while (node->key != key)
        node = node->next;
    return node->value;
}

/* touches: Desc.head node.next node.value */
KEEP long chase(DescPointer desc)
{
    return desc->head->next->value;
}

/* touches: table.directory table.directory[]? table.directory[][]? segment[]? node.value */
KEEP long look_up(struct table *table, unsigned long hash)
{
    struct node **segment = table->directory[hash >> 8];
    struct node *bucket = segment[hash & 255];
    return bucket->value;
}

/* touches: node.value */
KEEP long index_structs(struct node *nodes, long i)
{
    return nodes[i].value;
}

/* touches: node.value sink */
KEEP long step_through(struct node *nodes, long count)
{
    for (long i = 0; i < count; i++)
        sink = nodes[i].value;
    return 0;
}

/* touches: node.value */
KEEP long hashed(struct node *nodes, unsigned long seed)
{
    return nodes[(seed * 0x9e3779b1 + 0x7f4a7c15) % 1000].value;
}

/* touches: Desc.counts[] */
KEEP int index_member(Desc *desc, int i)
{
    return desc->counts[i - 1];
}

/* touches: Desc.tag.block Desc.inner.value */
KEEP long nested(Desc *desc)
{
    return desc->tag.block + desc->inner.value;
}

INLINE unsigned read_atomic(Atomic *atomic)
{
    return atomic->value;
}

/* touches: Desc.state */
KEEP unsigned inlined(Desc *desc)
{
    return read_atomic(&desc->state);
}

/* touches: Desc.flag */
KEEP void padded(Padded *all, long i)
{
    all[i].desc.flag = 1;
}

/* touches: Desc.half */
KEEP void anonymous(Desc *desc)
{
    desc->half = 7;
}

#define ID(variant) (variant)->as.a.id

/* touches: variant.as */
KEEP unsigned hidden_choice(struct variant *variant)
{
    return ID(variant);
}

/* touches: table.items[].value */
KEEP long flexible(struct table *table, long i)
{
    return table->items[i].value;
}

/* touches: bits.middle */
KEEP unsigned bit_field(struct bits *bits)
{
    return bits->middle;
}

/* touches: node.value */
KEEP long global_array(long i)
{
    return pool[i].value;
}

/* touches: current table.length */
KEEP long global_pointer(void)
{
    return current->length;
}

KEEP struct other *find(void)
{
    struct other *found = &totals;
    __asm__ volatile("" : "+r"(found));
    return found;
}

/* touches: other.second */
KEEP void static_struct(long amount)
{
    totals.second = amount;
}

/* touches: other.third */
KEEP long call_result(void)
{
    return find()->third + 1;
}

/* touches: node.next node.value */
KEEP long spilled(struct node *node)
{
    struct node *volatile slot = node->next;
    find();
    return slot->value;
}

__attribute__((cold)) KEEP void complain(long about)
{
    sink = about;
}

/* touches: Desc.head node.key node.value */
KEEP long split(Desc *desc)
{
    if (desc->head->key < 0) {
        complain(desc->head->value);
        complain(0);
    }
    return 1;
}

/* touches: other.second */
KEEP long cast(struct node *node)
{
    struct other *other = (struct other *)node;
    return other->second;
}

/* touches: */
KEEP long either(struct node *node, struct other *other, int which)
{
    void *any = which ? (void *)node : (void *)other;
    return ((long *)any)[1];
}

/* touches: */
KEEP long payload(struct node *node)
{
    return *(long *)(node + 1);
}

/* touches: */
KEEP long header(struct node *node)
{
    return ((long *)node)[-1];
}

/* touches: */
KEEP long byte_offset(struct node *node, long offset)
{
    return *(long *)((char *)node + offset);
}

/* touches: */
KEEP long untyped(void *memory)
{
    return ((long *)memory)[1];
}
