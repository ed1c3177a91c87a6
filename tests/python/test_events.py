import spanreel


def test_a_span_comes_back():
    with spanreel.tracing("run.sreel"), spanreel.span("outer", n=1):
        spanreel.counter("depth", 3)
    assert [row["name"] for row in spanreel.load("run.sreel").spans.rows()] == ["outer"]
