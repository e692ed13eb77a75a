"""Filters an image with OpenCV on an OpenCL device, and prints a hash of each result.

It knows nothing of lwstune. Arguments: the width, the height and the number of frames.
"""

import hashlib
import sys
import time

import cv2
import numpy as np


def filters(frame: cv2.UMat, size: tuple[int, int]) -> dict[str, cv2.UMat]:
    grey = cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)
    small = cv2.resize(frame, (size[0] * 2 // 3, size[1] * 2 // 3))
    mask = cv2.threshold(grey, 128, 255, cv2.THRESH_BINARY)[1]
    return {
        "hsv": cv2.cvtColor(small, cv2.COLOR_BGR2HSV),
        "blend": cv2.addWeighted(grey, 0.7, cv2.flip(mask, 1), 0.3, 0),
        "transposed": cv2.transpose(grey),
        "equalised": cv2.equalizeHist(grey),
    }


def main() -> None:
    width, height, frames = map(int, sys.argv[1:] or (1920, 1080, 100))
    pixels = np.random.default_rng(0).integers(0, 256, (height, width, 3), dtype=np.uint8)
    frame = cv2.UMat(pixels)
    for index in range(frames + 1):
        if index == 1:  # the first frame has built the kernels
            start = time.perf_counter()
        results = filters(frame, (width, height))
        cv2.ocl.finish()
    print(f"{(time.perf_counter() - start) / frames * 1e3:.4f} ms a frame", file=sys.stderr)
    for name, result in results.items():
        print(name, hashlib.sha256(result.get().tobytes()).hexdigest()[:16])


if __name__ == "__main__":
    main()
