import asyncio
import contextlib
import gc
import inspect
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import spanreel
from spanreel import span, tracing
from support import only

from recorded import columns, end_of, spans


def on_another_thread(function, *arguments):
    with ThreadPoolExecutor(1, "other") as pool:
        return pool.submit(function, *arguments).result()


def test_spans_nest():
    with tracing("run.sreel"), span("outer", category="io"):
        with span("first"):
            pass
        with span("second"), span("é \udcff"):
            pass
    assert columns(spans(), "name", "parent", "category") == [
        ("outer", None, "io"),
        ("first", "outer", ""),
        ("second", "outer", ""),
        ("é \\udcff", "second", ""),
    ]


def test_names_made_at_run_time_are_never_mixed_up():
    with tracing("run.sreel"):
        for number in range(5000):
            with span(f"name {number}", category=f"group {number % 3}"):
                pass
    wanted = [(f"name {number}", f"group {number % 3}") for number in range(5000)]
    assert columns(spans(), "name", "category") == wanted


def test_args_keep_their_types():
    given = {"n": -3, "x": 0.5, "s": "7", "wide": 2**70, "yes": True, "shape": (2, 3), "no": None}
    scalars = {"i": np.int32(4), "f": np.float32(1.5), "array": np.arange(2)}
    with tracing("run.sreel"), span("work", **given, **scalars) as running:
        running.add_args(late=1, n=9)
        running.add_args(level="high")
    assert spans()[0]["args"] == {
        **{"n": 9, "x": 0.5, "s": "7", "wide": str(2**70), "yes": 1, "shape": "(2, 3)"},
        **{"no": "None", "i": 4, "f": 1.5, "array": "[0 1]", "late": 1, "level": "high"},
    }


def test_an_exception_ends_the_spans_that_it_leaves():
    with tracing("run.sreel"):
        with pytest.raises(KeyError), span("outer"), span("inner"):
            raise KeyError
        with span("after"):
            pass
    failed = {"exception": "KeyError"}
    assert columns(spans(), "name", "parent", "args") == [
        ("outer", None, failed),
        ("inner", "outer", failed),
        ("after", None, {}),
    ]


def test_an_arg_that_cannot_be_printed_leaves_no_span_open():
    class Unprintable:
        def __str__(self):
            raise ZeroDivisionError

    with span("not recorded, so not printed", value=Unprintable()):
        pass
    with tracing("run.sreel"):
        with pytest.raises(ZeroDivisionError), span("never begun", value=Unprintable()):
            pass
        with pytest.raises(ZeroDivisionError), span("ended") as running:
            running.add_args(value=Unprintable())
    assert columns(spans(), "name") == ["ended"]


def test_spans_that_straddle_a_recording_are_left_out():
    early = span("early").begin()
    with tracing("first.sreel"):
        early.end()
        late = span("late").begin()
    with tracing("run.sreel"), span("own"):
        late.end()
    assert columns(spans(), "name") == ["own"]


def test_generators_may_interleave():
    def items(name):
        with span(name):
            yield

    with tracing("run.sreel"):
        first, second = items("first"), items("second")
        next(first), next(second)
        list(first)
        with span("between"):
            pass
        second.close()
    first, second, between = spans()
    assert first["start_ns"] < second["start_ns"] < end_of(first) < between["start_ns"]
    assert end_of(between) < end_of(second)
    assert second["args"] == {}


def test_a_generator_may_end_on_another_thread():
    def items():
        with span("whole", early=1) as running:
            yield
            running.add_args(late=2)

    def finish(generator):
        with span("finish"):
            list(generator)

    with tracing("run.sreel"):
        generator = items()
        next(generator)
        on_another_thread(finish, generator)
    whole, finished = spans()
    assert (whole["tid"], whole["args"]) == (threading.get_native_id(), {"early": 1, "late": 2})
    assert finished["start_ns"] < end_of(whole) < end_of(finished)


def test_a_context_manager_made_of_a_span_nests():
    @contextlib.contextmanager
    def stage():
        with span("stage"):
            yield

    with tracing("run.sreel"), stage(), span("inside"):
        pass
    assert columns(spans(), "name", "parent") == [("stage", None), ("inside", "stage")]


@pytest.mark.parametrize("is_shared", [False, True])
def test_tasks_overlap(is_shared):
    shared = span("request")

    def parse():
        with span("parse"):
            pass

    async def request(number, turns):
        with shared if is_shared else span("request") as running:
            for _ in range(turns):
                await asyncio.sleep(0)
            running.add_args(number=number)
            parse()

    async def main():
        await asyncio.gather(request(0, 2), request(1, 1), request(2, 3))

    with tracing("run.sreel"):
        asyncio.run(main())
    requests = [row for row in spans() if row["name"] == "request"]
    assert columns(requests, "kind", "args") == [("async", {"number": n}) for n in range(3)]
    assert end_of(requests[1]) < end_of(requests[0]) < end_of(requests[2])
    assert {(row["kind"], row["parent"]) for row in spans() if row["name"] == "parse"} == {
        ("thread", None)
    }


def test_asynchronous_overrides_what_the_code_is():
    async def main():
        with span("no await inside", asynchronous=False):
            pass

    with tracing("run.sreel"):
        asyncio.run(main())
        on_another_thread(span("handed over", asynchronous=True).begin().end)
    assert columns(spans(), "kind") == ["thread", "async"]


def test_threads_may_share_a_span_and_get_their_names():
    shared = span("shared", asynchronous=False)
    all_inside = threading.Barrier(4)

    def work(number):
        if number == 0:
            spanreel.set_thread_name("chosen")
        with shared:
            all_inside.wait()
            shared.add_args(number=number)

    with tracing("run.sreel"):
        threads = [threading.Thread(target=work, args=[n], name=f"worker {n}") for n in range(4)]
        [thread.start() for thread in threads]
        [thread.join() for thread in threads]
    named = {row["track"]: row["args"]["number"] for row in spans()}
    assert named == {"chosen": 0, "worker 1": 1, "worker 2": 2, "worker 3": 3}


def test_decorated_functions():
    @span
    def depth(count: int) -> int:
        """Recurses."""
        return count and 1 + depth(count - 1)

    class Model:
        @spanreel.step("step", batch=8)
        def run(self):
            return self.make()

        @span(category="factory")
        @classmethod
        def make(cls):
            return cls

    with tracing("run.sreel"):
        assert depth(count=1) == 1
        assert Model().run() is Model
    assert (depth.__doc__, str(inspect.signature(depth))) == ("Recurses.", "(count: int) -> int")
    assert columns(spans(), "name", "depth", "role", "category", "args") == [
        (depth.__qualname__, 0, "", "", {}),
        (depth.__qualname__, 1, "", "", {}),
        ("step", 0, "step", "", {"batch": 8}),
        (Model.make.__qualname__, 1, "", "factory", {}),
    ]


def test_a_decorated_function_passes_its_exception_on():
    with tracing("run.sreel"), pytest.raises(ValueError, match="invalid literal"):
        span("parse")(lambda text: int(text))("x")
    assert columns(spans(), "name", "args") == [("parse", {"exception": "ValueError"})]


def test_a_decorated_coroutine_lasts_until_it_returns():
    @span("fetch")
    async def fetch(done):
        return await done

    async def main():
        futures = [asyncio.Future(), asyncio.Future()]
        tasks = [asyncio.create_task(fetch(future)) for future in futures]
        await asyncio.sleep(0)
        with span("meanwhile"):
            futures[0].set_result(7)
            tasks[1].cancel()
        return await asyncio.gather(*tasks, return_exceptions=True)

    with tracing("run.sreel"):
        assert asyncio.run(main())[0] == 7
    done, cancelled, meanwhile = spans()
    assert inspect.iscoroutinefunction(fetch)
    assert (done["kind"], cancelled["args"]) == ("async", {"exception": "CancelledError"})
    assert end_of(meanwhile) < min(end_of(done), end_of(cancelled))


def test_a_decorated_generator_has_a_span_for_each_turn():
    closed = []

    @span("turn")
    def echo():
        try:
            given = yield "ready"
            yield given
        except KeyError:
            yield "caught"
        finally:
            closed.append(True)
        return "result"

    with tracing("run.sreel"):
        talk = echo()
        assert next(talk) == "ready"
        with span("consumer"):
            pass
        assert (talk.send(5), talk.throw(KeyError())) == (5, "caught")
        with pytest.raises(StopIteration, match="result"):
            next(talk)
        unfinished = echo()
        next(unfinished)
        unfinished.close()
    assert closed == [True, True] and inspect.isgeneratorfunction(echo)
    names = ["turn", "consumer", "turn", "turn", "turn", "turn"]
    assert columns(spans(), "name", "parent", "args") == [(name, None, {}) for name in names]


def test_a_decorated_generator_does_not_hold_its_items():
    @span
    def batches():
        yield np.zeros(1)

    generator = batches()
    item = weakref.ref(next(generator))
    assert item() is None


def test_a_decorated_async_generator_has_a_span_for_each_turn():
    closed = []

    @span("turn")
    async def echo():
        try:
            yield (yield "ready")
        except KeyError:
            yield "caught"
        finally:
            closed.append(True)

    async def main():
        talk = echo()
        said = [await anext(talk), await talk.asend(5), await talk.athrow(KeyError())]
        await talk.aclose()
        return said, [item async for item in echo()]

    with tracing("run.sreel"):
        assert asyncio.run(main()) == (["ready", 5, "caught"], ["ready", None])
    assert closed == [True, True] and inspect.isasyncgenfunction(echo)
    assert columns(spans(), "kind", "args") == [("async", {})] * 6


def test_a_span_in_a_cycle_is_collected():
    class Owner:
        pass

    owner = Owner()
    owner.span = span("cycle", owner=owner)
    alive = weakref.ref(owner)
    del owner
    gc.collect()
    assert alive() is None


def test_collections_are_spans_until_that_is_undone():
    gc.disable()
    try:
        with tracing("run.sreel"):
            spanreel.trace_gc()
            spanreel.trace_gc()
            gc.collect(1)
            spanreel.trace_gc(False)
            gc.collect()
    finally:
        gc.enable()
    collection = only(spans())
    assert (collection["name"], collection["args"]["generation"]) == ("gc", 1)
    assert "collected" in collection["args"]


@pytest.mark.parametrize(
    ("misuse", "error", "message"),
    [
        (lambda: span(5), TypeError, "a name must be str, not int"),
        (lambda: span("a", "b"), TypeError, "at most 1 by position"),
        (lambda: span().begin(), TypeError, "needs a name"),
        (lambda: span("a").end(), RuntimeError, "'a' is not open"),
        (lambda: span("a").add_args(n=1), RuntimeError, "'a' is not open"),
        (lambda: span("a")(dict), TypeError, "decorates a function"),
        (lambda: span("a", category=1), TypeError, "category must be str"),
        (lambda: span("a", channel=64), ValueError, "channel must be from 0 to 63, not 64"),
        (lambda: span("a", level="info"), TypeError, "level must be int, not str"),
        (lambda: span("a", role="boss"), ValueError, "no role is called 'boss'"),
        (lambda: spanreel.work("a", 1, item=2), TypeError, "got 'item' twice"),
        (lambda: spanreel.work("a", "x"), TypeError, "item must be int"),
    ],
)
def test_misuse_is_named_even_with_no_recording(misuse, error, message):
    with pytest.raises(error, match=message):
        misuse()
