#include "queue.h"

#include <spanreel/spanreel.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

/* The macros take literal names. For one made at run time, keep a site and call the function. */
typedef struct mark {
    char name[48];
    sreel_site site;
} mark;

struct queue {
    mark depth_mark, starved_mark, blocked_mark;
    void (*free_item)(void *);
    int capacity;

    pthread_mutex_t lock; /* guards all below */
    pthread_cond_t can_push, can_pop;
    int producers;
    bool cancelled;
    int head, depth;
    void *items[];
};

static void init_mark(mark *m, const char *queue_name, const char *suffix, sreel_role role)
{
    snprintf(m->name, sizeof m->name, "%s %s", queue_name, suffix);
    m->site = sreel_make_site(m->name, NULL);
    m->site.role = (uint16_t)role;
}

queue *queue_create(const char *name, int capacity, int producers, void (*free_item)(void *))
{
    queue *q = calloc(1, sizeof *q + (size_t)capacity * sizeof *q->items);
    if (!q)
        return NULL;
    init_mark(&q->depth_mark, name, "queue", SREEL_ROLE_NONE);
    init_mark(&q->starved_mark, name, "queue empty", SREEL_ROLE_WAIT_INPUT);
    init_mark(&q->blocked_mark, name, "queue full", SREEL_ROLE_WAIT_OUTPUT);
    q->free_item = free_item;
    q->capacity = capacity;
    q->producers = producers;
    pthread_mutex_init(&q->lock, NULL);
    pthread_cond_init(&q->can_push, NULL);
    pthread_cond_init(&q->can_pop, NULL);
    return q;
}

void queue_destroy(queue *q)
{
    if (!q)
        return;
    for (int i = 0; i < q->depth; i++)
        q->free_item(q->items[(q->head + i) % q->capacity]);
    pthread_cond_destroy(&q->can_pop);
    pthread_cond_destroy(&q->can_push);
    pthread_mutex_destroy(&q->lock);
    free(q);
}

static bool push_must_wait(const queue *q)
{
    return q->depth == q->capacity && !q->cancelled;
}

static bool pop_must_wait(const queue *q)
{
    return q->depth == 0 && q->producers > 0 && !q->cancelled;
}

/* A wait is recorded only if the thread blocks, so the number of waits means something too. */
static void wait_while(queue *q, bool (*must_wait)(const queue *), pthread_cond_t *change, mark *m)
{
    if (!must_wait(q))
        return;
    sreel_begin(&m->site);
    do
        pthread_cond_wait(change, &q->lock);
    while (must_wait(q));
    sreel_end();
}

/* Recorded under the lock, so that depths from different threads are in their true order. */
static void set_depth(queue *q, int depth)
{
    q->depth = depth;
    sreel_queue_depth(&q->depth_mark.site, depth, q->capacity);
}

bool queue_push(queue *q, void *item)
{
    pthread_mutex_lock(&q->lock);
    wait_while(q, push_must_wait, &q->can_push, &q->blocked_mark);
    bool accepted = !q->cancelled;
    if (accepted) {
        q->items[(q->head + q->depth) % q->capacity] = item;
        set_depth(q, q->depth + 1);
    }
    pthread_mutex_unlock(&q->lock);

    if (accepted)
        pthread_cond_signal(&q->can_pop);
    else
        q->free_item(item);
    return accepted;
}

void *queue_pop(queue *q)
{
    void *item = NULL;
    pthread_mutex_lock(&q->lock);
    wait_while(q, pop_must_wait, &q->can_pop, &q->starved_mark);
    if (q->depth > 0 && !q->cancelled) {
        item = q->items[q->head];
        q->head = (q->head + 1) % q->capacity;
        set_depth(q, q->depth - 1);
    }
    pthread_mutex_unlock(&q->lock);
    pthread_cond_signal(&q->can_push);
    return item;
}

void queue_finish(queue *q)
{
    pthread_mutex_lock(&q->lock);
    q->producers--;
    pthread_mutex_unlock(&q->lock);
    pthread_cond_broadcast(&q->can_pop);
}

void queue_cancel(queue *q)
{
    pthread_mutex_lock(&q->lock);
    q->cancelled = true;
    pthread_mutex_unlock(&q->lock);
    pthread_cond_broadcast(&q->can_push);
    pthread_cond_broadcast(&q->can_pop);
}
