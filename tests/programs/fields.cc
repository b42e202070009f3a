/* The same as fields.c, for what only C++ has. */
#define KEEP extern "C" __attribute__((noinline, used))

namespace store
{

struct Empty {
};

struct Counted {
    long uses;
};

class Shape : public Empty
{
  public:
    virtual long area();
    long sides;
};

class Square : public Shape, public Counted
{
  public:
    long get_edge() const
    {
        return this->edge;
    }
    long edge;
};

template <typename T> struct Handle {
    T *pointer;
};

long Shape::area()
{
    return 0;
}

} // namespace store

store::Square square;

/* touches: Shape.sides */
KEEP long first_base(store::Square *shape)
{
    return shape->sides;
}

/* touches: Counted.uses */
KEEP long second_base(store::Square &shape)
{
    return shape.uses;
}

/* touches: Square.edge */
KEEP long method(const store::Square &shape)
{
    return shape.get_edge();
}

/* touches: Shape._vptr *Shape._vptr */
KEEP long virtual_call(store::Shape *shape)
{
    return shape->area() + 1;
}

/* touches: Counted.uses */
KEEP long by_handle(store::Handle<store::Counted> handle)
{
    return handle.pointer->uses;
}

/* touches: Counted.uses */
KEEP long named_cast(void *memory)
{
    return static_cast<const store::Counted *>(memory)->uses;
}

/* Two nested classes of one name, size and shape. */
struct Index {
    struct Node {
        long key, payload;
    };
    Node *root;
};

class Queue
{
  public:
    struct Node;
};

struct Queue::Node {
    long key, payload;
};

/* touches: Index.root Node.key */
KEEP long index_key(Index *index)
{
    return index->root->key;
}

/* touches: Node.payload */
KEEP long queue_payload(Queue::Node *node)
{
    return node->payload;
}

/* touches: Handle<store::Counted>.pointer */
KEEP store::Counted *in_template(store::Handle<store::Counted> *handle)
{
    return handle->pointer;
}
