import contextlib
import time

from cases import case, main
from spdl.pipeline import AsyncQueue, PipelineBuilder, TaskHook


def quick(item):
    return item


def slow(item):
    time.sleep(0.05)
    return item


def drain(builder, **options):
    pipeline = builder.add_sink(2).build(num_threads=4, **options)
    with pipeline.auto_stop():
        return list(pipeline)


def source(count=20):
    return PipelineBuilder().add_source(range(count))


@case
def slow_source():
    drain(PipelineBuilder().add_source(map(slow, range(20))).pipe(quick))


@case
def in_order():
    stages = source(40).pipe(quick).pipe(slow, concurrency=2, output_order="input")
    assert drain(stages, use_thread_output_queue=True) == list(range(40))


@case
def namesakes_and_failures():
    assert drain(source(5).pipe(lambda x: x).pipe(lambda x: 12 // x)) == [12, 6, 4, 3]


@case
def own_hooks():
    seen = []

    class Hook(TaskHook):
        @contextlib.asynccontextmanager
        async def task_hook(self, input_item=None):
            seen.append(input_item)
            yield

    class Queue(AsyncQueue):
        async def put(self, item):
            seen.append("put")
            await super().put(item)

    drain(source(3).pipe(quick), task_hook_factory=lambda _: [Hook()], queue_class=Queue)
    assert {*seen} == {0, 1, 2, "put"}


@case
def stopped_early():
    pipeline = source(1000).pipe(slow, concurrency=2).add_sink(2).build(num_threads=2)
    with pipeline.auto_stop():
        assert len([pipeline.get_item() for _ in range(3)]) == 3


main()
