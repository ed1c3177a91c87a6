/* A bounded queue between two stages. It records its depth, and every wait on it. */
#ifndef VIDEO_PIPELINE_QUEUE_H
#define VIDEO_PIPELINE_QUEUE_H

#include <stdbool.h>

typedef struct queue queue;

/** Returns NULL when out of memory. Each of the `producers` must call queue_finish(). */
queue *queue_create(const char *name, int capacity, int producers, void (*free_item)(void *));

/** Frees the items that are left, too. Accepts NULL. */
void queue_destroy(queue *q);

/** Takes over `item`, waiting for room. Returns false if the queue was cancelled. */
bool queue_push(queue *q, void *item);

/** Waits for an item. Returns NULL once none will come. */
void *queue_pop(queue *q);

/** Says that one producer has pushed its last item. */
void queue_finish(queue *q);

/** Releases every thread that waits on the queue, now or later. */
void queue_cancel(queue *q);

#endif
