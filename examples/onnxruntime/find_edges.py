"""Decodes a video, and measures the edges in each frame with an ONNX model.

sreel record -o edges.sreel -- python find_edges.py VIDEO
sreel report edges.sreel
"""

import argparse
from typing import Any

import av
import numpy as np
import onnx
import onnxruntime
import spanreel

SIZE = 224
GRAPH = """
<ir_version: 8, opset_import: ["" : 17]>
edges (uint8[1, 224, 224, 3] frame) => (float strength) {
    [to_float] pixels = Cast <to = 1> (frame)
    [to_planes] planes = Transpose <perm = [0, 3, 1, 2]> (pixels)
    [blur] smooth = Conv (planes, gaussian)
    [sobel] slopes = Conv (smooth, sobel)
    [magnitude] edges = ReduceL2 <axes = [1]> (slopes)
    [mean] strength = ReduceMean <keepdims = 0> (edges)
}
"""


def make_model() -> Any:
    """A Gaussian blur and Sobel's operator, whose weights need no training."""
    bell = np.exp(-((np.arange(15) - 7) ** 2) / 12)
    gaussian = np.outer(bell, bell) / bell.sum() ** 2
    luma = np.array([0.299, 0.587, 0.114])
    sobel = np.outer([1, 2, 1], [-1, 0, 1])
    weights = {
        "gaussian": (luma[:, None, None] * gaussian)[None],
        "sobel": np.stack([sobel, sobel.T])[:, None],
    }
    model = onnx.parser.parse_model(GRAPH)
    for name, array in weights.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(array.astype(np.float32), name))
    return model.SerializeToString()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video")
    options = parser.parse_args()

    session = onnxruntime.InferenceSession(make_model())
    strengths = []
    with av.open(options.video) as video:
        for number, frame in enumerate(video.decode(video=0)):
            with spanreel.work("resize", number):
                pixels = frame.to_ndarray(width=SIZE, height=SIZE, format="rgb24")
            with spanreel.work("infer", number):
                strengths += session.run(None, {"frame": pixels[None]})
    print(f"{len(strengths)} frames; the sharpest is number {np.argmax(strengths)}")


if __name__ == "__main__":
    main()
