"""Shell commands by which a program waits for its own samples, however late the sampler runs."""

from support import SCENARIO, SREEL, run


def record_alone(*scenario, **variables):
    """By variables, with nothing preloaded, so that a sanitized build can start a shell."""
    env = {"SREEL_FILE_PATH": "run.sreel", "SREEL_MEM_TRACE": "1", "SREEL_SAMPLE_INTERVAL": "5ms"}
    return run(SCENARIO, *scenario, env={**env, **variables})


def answer(sql):
    """Of the recording so far. The query is itself not recorded."""
    return f'"$(SREEL_FILE_PATH= {SREEL} query run.sreel "{sql}" 2>/dev/null | tail -n 1)"'


def holds(condition):
    return f"[ {answer(f'select {condition}')} = 1 ]"


def wait_until(condition):
    return f"for try in $(seq 1000); do {holds(condition)} && exit; done; false"


def samples_of(counter):
    return f"(select count(*) from counters where name = 'sreel.{counter}')"


def wait_for_a_new_sample():
    """The next one may have been read already, so it is the one after that."""
    count = samples_of("anonymous_bytes")
    return f"seen={answer(f'select {count}')}; {wait_until(f'{count} > $seen + 1')}"
