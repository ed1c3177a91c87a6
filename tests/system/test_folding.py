import pytest
from support import counts, span, sreel, summary, write_json


def rows(*flags):
    lines = sreel("summary", "trace.json", *flags).stdout.splitlines()
    start = lines[2].index("name")
    return {line[start:]: int(line.split()[0]) for line in lines[3:]}


@pytest.mark.parametrize(
    "names, folded",
    [
        (["aten::to, op_id = 12", "aten::to, seq = 3, op_id = 9, sizes = []"], None),
        (["ProfilerStep#7", "ProfilerStep#18"], {"ProfilerStep#*": 2}),
        (["<f of T at 0x7d67180cd9a0>", "<f of T at 0x7d67180cd000>"], {"<f of T at *>": 2}),
        ([f"Step {i} to {i + 10}" for i in range(5)], {"Step * to *": 5}),
        ([f"layer {i}" for i in range(4)] * 3, {f"layer {i}": 3 for i in range(4)}),
        ([f"conv{i}" for i in range(5)], {f"conv{i}": 1 for i in range(5)}),
        ([f"a.py({i}): f" for i in range(5)], {f"a.py({i}): f": 1 for i in range(5)}),
    ],
)
def test_names_fold_only_on_ids(names, folded):
    write_json([span(name, i, 1) for i, name in enumerate(names)])
    assert rows() == (folded or {"aten::to": 1, "aten::to, sizes = []": 1})
    assert set(rows("--exact")) == set(counts(summary("trace.json"))) == set(names)


@pytest.mark.parametrize(
    "name, short",
    [
        ("void at::k<4, at::(anonymous namespace)::Add<float>>(int, A)", "at::k<Add>"),
        ("void (anonymous namespace)::norm<c10::Half, float>(int)", "norm<...>"),
        ("enable_if<!T7, void>::type gemv<int, Params<float>>(T13)", "gemv<Params>"),
        ("fill(float*, int) [clone .kd]", "fill"),
        ("_ZN2ns4gemmIiEEvPT_", "ns::gemm<...>"),
        ("Memcpy HtoD (Pageable -> Device)", "Memcpy HtoD (Pageable -> Device)"),
        ("sm90_xmma_gemm_128", "sm90_xmma_gemm_128"),
    ],
)
def test_kernel_names_are_shortened(name, short):
    write_json([span(name, 0, 1, cat="kernel")])
    assert rows() == {short: 1}


def test_pseudo_spans_are_in_no_row():
    note = span("forward", 0, 9, cat="gpu_user_annotation")
    total = span("Total Frontend", 0, 9, tid=2, args={"count": 1, "avg ms": 9})
    write_json([note, total, span("gemm", 1, 2, cat="kernel")])
    assert rows() == {"gemm": 1}
    assert "100.0%" in sreel("summary", "trace.json").stdout
    assert set(rows("--exact")) == {"forward", "Total Frontend", "gemm"}
