"""Print the median host time, in seconds, of a warm Session's launch of the digits model."""

import statistics
import time

import numpy as np
import tensorvp


def median_launch_seconds(launches: int = 2000) -> float:
    names = "images", "labels"
    inputs = {name: np.load(f"examples/digits/{name}.npy")[:1] for name in names}
    seconds = []
    with tensorvp.Session(platform="tpu-v4") as session:
        program = session.load("examples/digits/digits.onnx", inputs)
        for _ in range(launches):
            start = time.perf_counter()
            _ = program.run(inputs).outputs
            seconds.append(time.perf_counter() - start)
    return statistics.median(seconds)


if __name__ == "__main__":
    print(median_launch_seconds())
