"""The ways in which a program can come by a traced library, each with a small one of its own."""

from pathlib import Path

import pytest
from support import SANITIZE, counts, run, summary
from unmodified import args_of, trace_unharmed

FUNCTIONS = {"rocDecDestroyDecoder": "rocDecDestroyDecoder", "roctxRangePushA": "range"}
SANITIZED = [f"-fsanitize={SANITIZE}"] if SANITIZE else []


def build(name, source, *flags):
    Path(f"{name}.c").write_text(f"#include <dlfcn.h>\n#include <stdio.h>\n{source}")
    run("cc", f"{name}.c", "-o", name, "-Wl,--no-as-needed", *flags)
    return Path(name).resolve()


def library(name, source, *flags):
    return build(f"{name}.so", source, "-shared", "-fPIC", *flags)


def program(source, *flags):
    return build("app", source, *SANITIZED, *flags, "-ldl")


def decoder_library(name, status, *flags):
    return library(name, f"int rocDecDestroyDecoder(void *d) {{ return {status}; }}", *flags)


def plugin(name, *flags):
    source = "int rocDecDestroyDecoder(void *); long run(void) { return rocDecDestroyDecoder(0); }"
    return library(name, source, *flags)


def statuses():
    return [args["status"] for args in args_of("rocDecDestroyDecoder")]


@pytest.mark.parametrize("function", FUNCTIONS)
@pytest.mark.parametrize("binding", ["-Wl,-z,lazy", "-Wl,-z,now,-z,relro", "-fno-plt"])
def test_a_library_with_symbol_versions_of_its_own(function, binding):
    Path("versions").write_text("THEIRS_1.0 { global: *; };")
    source = f"int {function}(char *a) {{ return 7; }} int roctxRangePop(void) {{ return 0; }}"
    theirs = library("theirs", source, "-Wl,--version-script=versions,--hash-style=sysv")
    caller = f"""int {function}(char *), roctxRangePop(void);
        long run(void) {{ int result = {function}("range"); return result + roctxRangePop(); }}"""
    app = program(caller + "int main(void) { return run(); }", theirs, binding)
    trace_unharmed(app, status=7)
    assert counts(summary()) == {FUNCTIONS[function]: 1}
    trace_unharmed(opener(), library("plugin", caller, theirs, binding))
    assert counts(summary()) == {FUNCTIONS[function]: 1}


def opener(mode="RTLD_LOCAL"):
    """Runs each plugin among its arguments, and closes it before it opens the next."""
    return program(f"""
        int main(int count, char **words)
        {{
            for (int i = 1; i < count; i++) {{
                void *file = dlopen(words[i], RTLD_NOW | {mode});
                printf("%ld\\n", ((long (*)(void))dlsym(file, "run"))());
                dlclose(file);
            }}
        }}
    """)


def test_a_plugin_finds_only_what_its_older_library_has():
    source = """
        __attribute__((weak)) int rocDecDestroyDecoder(void *), roctxRangePop(void),
            rocDecDestroyBitstreamReader(void *), av_write_trailer(void *);
        static long found;
        __attribute__((constructor)) static void probe(void)
        {
            found = !!rocDecDestroyBitstreamReader + !!roctxRangePop + !!av_write_trailer;
        }
        long run(void) { return found + (rocDecDestroyDecoder ? rocDecDestroyDecoder(0) : 0); }
    """
    probing = library("probing", source, decoder_library("older", 70))
    assert trace_unharmed(opener(), probing).stdout == "70\n"
    linked = program("long run(void); int main(void) { return run(); }", probing)
    trace_unharmed(linked, status=70)
    assert statuses() == [70]


def test_a_global_library_can_be_closed_and_opened_again():
    first = plugin("first", decoder_library("theirs", 1))
    source = "long run(void) { return 0; }"
    squatters = [library(f"stays{i}", source, "-Wl,-z,nodelete") for i in range(4)]
    trace_unharmed(opener("RTLD_GLOBAL"), first, *squatters, first)
    assert statuses() == [1, 1]


def test_a_plugin_in_the_place_of_another_reaches_its_own_library():
    plugins = [plugin(f"plugin{i}", decoder_library(f"theirs{i}", i)) for i in (1, 2, 3)]
    trace_unharmed(opener(), *plugins)
    assert statuses() == [1, 2, 3]


def test_calls_from_the_constructor_and_destructor_of_a_distant_library():
    source = """
        int rocDecDestroyDecoder(void *);
        __attribute__((constructor, destructor)) static void call(void) { rocDecDestroyDecoder(0); }
    """
    distant = library("distant", source, decoder_library("theirs", 1))
    trace_unharmed(program("int main(void) {}", library("near", "", distant)))
    assert statuses() == [1, 1]


def test_a_parser_and_a_decoder_may_have_the_same_handle():
    parameters = "typedef struct { long a[5]; char *data; int (*on[10])(char *, void *); } P;"
    source = """
        static P parsers[3];
        static long count;
        int rocDecCreateVideoParser(long *made, P *given)
        {
            parsers[*made = ++count] = *given;
            return 0;
        }
        int rocDecParseVideoData(long i, void *packet)
        {
            return parsers[i].on[0](parsers[i].data, 0);
        }
        int rocDecDestroyDecoder(long decoder) { return 0; }
    """
    main = """
        int rocDecCreateVideoParser(long *, P *), rocDecParseVideoData(long, void *);
        int rocDecDestroyDecoder(long);
        static int say(char *data, void *format) { return puts(data); }
        int main(void)
        {
            long first, second;
            rocDecCreateVideoParser(&first, &(P){.data = "first", .on = {say}});
            rocDecDestroyDecoder(first);
            rocDecCreateVideoParser(&second, &(P){.data = "second", .on = {say}});
            rocDecParseVideoData(first, 0);
        }
    """
    app = program(parameters + main, library("theirs", parameters + source))
    assert trace_unharmed(app).stdout == "first\n"
