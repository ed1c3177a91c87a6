/** The recorder is quick for a site that it has seen, so those of recent labels are kept. */
#include "event.h"

enum { SLOT_BITS = 10 };

typedef struct slot {
    py_label label; /* it holds the strings, so that no other can come to have their addresses */
    PyObject *name, *category; /* the bytes that the site points at */
    sreel_site site;
} slot;

static slot slots[1 << SLOT_BITS];

PyObject *py_encode(PyObject *text)
{
    return PyUnicode_AsEncodedString(text, "utf-8", "backslashreplace");
}

static void release(slot *kept)
{
    Py_XDECREF(kept->label.name);
    Py_XDECREF(kept->label.category);
    Py_XDECREF(kept->name);
    Py_XDECREF(kept->category);
}

static SR_NOINLINE bool refill(slot *kept, const py_label *label)
{
    slot fresh = {.label = *label, .name = py_encode(Py_NewRef(label->name))};
    if (Py_XNewRef(label->category) && fresh.name)
        fresh.category = py_encode(label->category);
    if (!fresh.name || (label->category && !fresh.category)) {
        release(&fresh);
        return false;
    }
    fresh.site = (sreel_site){PyBytes_AsString(fresh.name),
                              fresh.category ? PyBytes_AsString(fresh.category) : NULL,
                              label->channel,
                              label->level,
                              label->role,
                              0};
    slot old = *kept;
    *kept = fresh;
    release(&old);
    return true;
}

static bool is_same(const py_label *a, const py_label *b)
{
    return a->name == b->name && a->category == b->category && a->channel == b->channel &&
           a->level == b->level && a->role == b->role;
}

sreel_site *py_site(const py_label *label)
{
    uint64_t key = (uintptr_t)label->name + 3 * (uintptr_t)label->category + label->role;
    slot *kept = &slots[key * UINT64_C(0x9E3779B97F4A7C15) >> (64 - SLOT_BITS)];
    /* Again, since releasing a subclass of str can run code that takes the slot. */
    while (SR_UNLIKELY(!is_same(&kept->label, label)))
        if (!refill(kept, label))
            return NULL;
    return &kept->site;
}
