import pytest
from support import BUILD, SANITIZE, counts, problems, run, sreel, summary

PIPELINE = BUILD / "bin/video-pipeline"

pytestmark = pytest.mark.skipif(SANITIZE == "thread", reason="FFmpeg is not built for TSan")


@pytest.mark.parametrize("workers", [1, 3])
def test_every_frame_of_a_real_video_passes_every_stage(workers):
    source = "testsrc2=size=320x240:rate=25:duration=2"
    run("ffmpeg", "-nostdin", "-f", "lavfi", "-i", source, "-c:v", "libx264", "clip.mp4")
    sreel(
        "record",
        "-o",
        "run.sreel",
        "--trace",
        "none",
        "--",
        PIPELINE,
        "--scale-workers",
        workers,
        "clip.mp4",
    )
    result = summary()
    assert [counts(result)[name] for name in ("scale", "sws_scale", "consume")] == [50] * 3
    assert problems(result) == {}


def test_a_file_that_is_no_video_is_named():
    assert "test_example.py" in run(PIPELINE, __file__, status=1).stderr
