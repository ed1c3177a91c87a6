"""A span as a decorator. Each call has a span of its own, so calls may overlap."""

import functools
import inspect
from collections.abc import AsyncGenerator, Callable, Generator
from typing import Any

from ._record import Span

Function = Callable[..., Any]


def decorate(span: Span, function: Function) -> Function:
    if isinstance(function, staticmethod | classmethod):
        return type(function)(decorate(span, function.__func__))
    if not callable(function) or isinstance(function, type):
        raise TypeError(f"a span decorates a function, not {function!r}")
    name = getattr(function, "__qualname__", type(function).__qualname__)
    if inspect.iscoroutinefunction(function):
        wrap = _around_coroutine
    elif inspect.isasyncgenfunction(function):
        wrap = _around_async_turns
    elif inspect.isgeneratorfunction(function):
        wrap = _around_turns
    else:
        wrap = _around_call
    return functools.wraps(function)(wrap(span, name, function))


def _around_call(span: Span, name: str, function: Function) -> Function:
    named = span._like(name, False)

    def wrapper(*args: Any, **keywords: Any) -> Any:
        return named._call(function, args, keywords)

    return wrapper


def _around_coroutine(span: Span, name: str, function: Function) -> Function:
    async def wrapper(*args: Any, **keywords: Any) -> Any:
        with span._like(name, True):
            return await function(*args, **keywords)

    return wrapper


def _around_turns(span: Span, name: str, function: Function) -> Function:
    """A generator has a span for each time that it runs: between, the time is its consumer's."""

    def wrapper(*args: Any, **keywords: Any) -> Generator[Any, Any, Any]:
        generator = function(*args, **keywords)
        resume, given = generator.send, None
        while True:
            try:
                with span._like(name, False):
                    item = [resume(given)]
            except StopIteration as stop:
                return stop.value
            try:
                # Popped, so that this frame does not keep a batch alive while the next is made.
                resume, given = generator.send, (yield item.pop())
            except GeneratorExit:
                generator.close()
                raise
            except BaseException as thrown:
                resume, given = generator.throw, thrown

    return wrapper


def _around_async_turns(span: Span, name: str, function: Function) -> Function:
    async def wrapper(*args: Any, **keywords: Any) -> AsyncGenerator[Any, Any]:
        generator = function(*args, **keywords)
        resume, given = generator.asend, None
        while True:
            try:
                with span._like(name, True):
                    item = [await resume(given)]
            except StopAsyncIteration:
                return
            try:
                resume, given = generator.asend, (yield item.pop())
            except GeneratorExit:
                await generator.aclose()
                raise
            except BaseException as thrown:
                resume, given = generator.athrow, thrown

    return wrapper
