import os
import tempfile
import threading
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import spanreel
from cases import case, main

MODEL = onnx.parser.parse_model("""
    <ir_version: 8, opset_import: ["" : 17]>
    graph (float[4] x) => (float[4] y) { y = Neg (x) }
""")
MODEL.graph.node[0].name = 'a"b'  # which ONNX Runtime does not escape


def make(options=None):
    return onnxruntime.InferenceSession(MODEL.SerializeToString(), options)


def infer(session, caller="caller"):
    with spanreel.span(caller):
        assert session.run(None, {"x": np.ones(4, np.float32)})[0][0] == -1


@case
def threads_and_sessions():
    options = onnxruntime.SessionOptions()
    first = make(options)
    second = make(first.get_session_options())
    infer(first, "first")
    thread = threading.Thread(target=infer, args=(second, "second"))
    thread.start()
    thread.join()
    assert not options.enable_profiling and not first.get_session_options().enable_profiling
    assert first.end_profiling() == ""
    first.set_providers(["CPUExecutionProvider"])
    infer(first, "third")
    threads_and_sessions.kept = second  # to be ended with the recording


@case
def own_profile():
    options = onnxruntime.SessionOptions()
    options.enable_profiling, options.profile_file_prefix = True, "own"
    session = make(options)
    infer(session)
    assert "model_run" in Path(session.end_profiling()).read_text()
    infer(session, "unprofiled")


@case
def many_runs():
    session = make()
    for _ in range(1010):
        infer(session)


@case
def bad_model():
    try:
        onnxruntime.InferenceSession(b"no model")
    except onnxruntime.capi.onnxruntime_pybind11_state.InvalidProtobuf:
        return
    raise AssertionError("it was accepted")


@case
def forked():
    session = make()
    infer(session)
    if os.fork() == 0:
        del session
        os._exit(0)
    os.wait()


Path("temporary").mkdir()
tempfile.tempdir = "temporary"
main()
