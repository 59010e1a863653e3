"""Decode unpacked videos and encode each frame, on all cores, and keep nothing."""

import sys
from multiprocessing import Pool

import av
import simplejpeg


def transcode(path):
    reformatter = av.video.reformatter.VideoReformatter()
    with av.open(path) as container:
        for frame in container.decode(video=0):
            simplejpeg.encode_jpeg(
                reformatter.reformat(frame, format="rgb24").to_ndarray(), 95, "RGB", "444"
            )


if __name__ == "__main__":
    with Pool() as pool:
        pool.map(transcode, sys.argv[1:], 1)
