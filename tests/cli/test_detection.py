"""NonMaxSuppression, RoiAlign, Unique and noise, beside plain statements of them in NumPy."""

import itertools

import numpy as np
import pytest
from harness import make_model, node, normal


def one_by_one(boxes, scores, most, threshold, lowest_score):
    chosen = []
    for image, kind in np.ndindex(scores.shape[:2]):
        low, high = np.sort(boxes[image].reshape(-1, 2, 2), 1).transpose(1, 0, 2)
        areas, kept = (high - low).prod(1), []
        for i in np.argsort(-scores[image, kind], kind="stable"):
            both = (np.minimum(high[kept], high[i]) - np.maximum(low[kept], low[i])).clip(0).prod(1)
            is_clear = not (both / (areas[kept] + areas[i] - both) > threshold).any()
            if is_clear and scores[image, kind, i] > lowest_score and len(kept) < most:
                kept.append(i)
        chosen += [(image, kind, i) for i in kept]
    return np.array(chosen, np.int64).reshape(-1, 3)


def suppression(boxes, scores, most, threshold, lowest_score):
    limits = {"most": [most], "iou": np.float32([threshold]), "lowest": np.float32([lowest_score])}
    nodes = [node("NonMaxSuppression", "boxes scores most iou lowest", "y")]
    inputs = {"boxes": boxes, "scores": scores}
    return make_model(nodes, inputs, constants=limits), inputs


def scattered_boxes(rng, images, classes, count):
    corners = rng.uniform(0, 100, (images, count, 2))
    boxes = np.concatenate([corners, corners + rng.uniform(-25, 25, corners.shape)], 2)
    return np.float32(boxes), np.float32(rng.integers(0, 200, (images, classes, count)) / 200)


@pytest.mark.parametrize("seed", range(10))
def test_suppression_chooses_what_going_one_by_one_does(tvp, seed):
    rng = np.random.default_rng(seed)
    boxes, scores = scattered_boxes(rng, *rng.integers(1, 3, 2), [1, 40, 256, 257, 900][seed % 5])
    limits = rng.choice([3, 150, 2**62]), rng.choice([0, 0.25, 0.5]), rng.choice([-1, 0.25, 0.5])
    (y,) = tvp.run(*suppression(boxes, scores, *limits), "--check-hazards").outputs
    np.testing.assert_array_equal(y, one_by_one(boxes, scores, *limits))


@pytest.mark.parametrize("option", ["--precision=bf16", "--slice=2x2"])
def test_suppression_chooses_the_same_in_bf16_and_on_a_slice(tvp, option):
    boxes, scores = scattered_boxes(np.random.default_rng(0), 4, 2, 600)
    (y,) = tvp.run(*suppression(boxes + 3000, scores, 50, 0.5, 0.25), option).outputs
    np.testing.assert_array_equal(y, one_by_one(boxes + 3000, scores, 50, 0.5, 0.25))


def test_a_chain_in_which_each_box_suppresses_the_next(tvp):
    left = np.arange(300, dtype=np.float32)
    boxes = np.stack([0 * left, left, 0 * left + 1, left + 1.9], 1)[None]
    (y,) = tvp.run(*suppression(boxes, -left[None, None], 1000, 0.2, -1000)).outputs
    np.testing.assert_array_equal(y[:, 2], np.arange(0, 300, 2))


def test_suppression_stops_when_it_has_enough_or_runs_out(tvp):
    boxes, scores = scattered_boxes(np.random.default_rng(0), 1, 1, 3000)
    whole, enough, few, none = (
        tvp.run(*suppression(boxes, scores, most, 0.5, lowest))
        for most, lowest in [(3000, -1), (10, -1), (3000, 0.95), (3000, 2)]
    )
    assert none.outputs[0].shape == (0, 3)
    assert none.cycles < few.cycles
    assert max(enough.cycles, few.cycles) < whole.cycles / 4


def pixel_at(image, y, x):
    height, width = image.shape[1:]
    if not (-1 <= y <= height and -1 <= x <= width):
        return 0
    down = np.maximum(1 - abs(np.clip(y, 0, height - 1) - np.arange(height)), 0)
    return down @ image @ np.maximum(1 - abs(np.clip(x, 0, width - 1) - np.arange(width)), 0)


@pytest.mark.parametrize("ratio", [0, 2])
def test_roi_align_averages_its_samples(tvp, ratio):
    regions = np.float32([[1, 2, 17, 9], [-6, -5, 4, 30], [3, 3, 3.5, 4], [8, 8, 4, 4]])
    inputs = {"x": normal(2, 3, 7, 9), "regions": regions, "images": np.array([1, 0, 1, 0])}
    sizes = {"output_height": 2, "output_width": 3, "sampling_ratio": ratio, "spatial_scale": 0.5}
    model = make_model([node("RoiAlign", "x regions images", "y", **sizes)], inputs)
    expected = np.zeros((4, 3, 2, 3))
    for i, row, column in np.ndindex(4, 2, 3):
        low, high = regions[i].reshape(2, 2)[:, ::-1] * 0.5 - 0.5
        size = (high - low) / (2, 3)
        counts = np.full(2, ratio) if ratio else np.ceil(size).clip(0).astype(int)
        for sample in itertools.product(*map(range, counts)):
            place = low + size * ((row, column) + (np.array(sample) + 0.5) / counts)
            image = inputs["x"][inputs["images"][i]]
            expected[i, :, row, column] += pixel_at(image, *place) / counts.prod()
    np.testing.assert_allclose(tvp.run(model, inputs).outputs[0], expected, atol=1e-5)


@pytest.mark.parametrize("is_sorted", [0, 1])
@pytest.mark.parametrize("axis", [None, 1])
def test_unique(tvp, axis, is_sorted):
    x = np.round(normal(2, 500) * 3)  # with -0 and +0
    attributes = {"sorted": is_sorted} | ({} if axis is None else {"axis": axis})
    model = make_model([node("Unique", "x", "y at back n", **attributes)], {"x": x}, "y at back n")
    values, at, back, counts = np.unique(x + 0, True, True, True, axis)
    order = np.arange(len(at)) if is_sorted else np.argsort(at)
    expected = values.take(order, axis), at[order], np.argsort(order)[back], counts[order]
    for actual, wanted in zip(tvp.run(model, {"x": x}).outputs, expected, strict=True):
        np.testing.assert_array_equal(actual, wanted)


def test_noise_is_normal_independent_and_made_on_the_chip(tvp):
    x = np.zeros(200_000, np.float32)
    nodes = [
        node("RandomNormalLike", "x", "a"),
        node("RandomNormalLike", "x", "b"),
        node("RandomNormal", "", "c", shape=[x.size], mean=3.0, scale=2.0, seed=1.0),
        node("RandomNormalLike", "x", "d", seed=1.0),
    ]
    result = tvp.run(make_model(nodes, {"x": x}, "a b c d"), {"x": x})
    a, b, c, d = result.outputs
    np.testing.assert_allclose(c, 3 + 2 * d, atol=1e-5)
    shares = [(a < bound).mean() for bound in (-2, -1, 0, 1, 2)]
    np.testing.assert_allclose(shares, [0.0228, 0.1587, 0.5, 0.8413, 0.9772], atol=0.004)
    np.testing.assert_allclose(np.corrcoef([a, b, d, np.roll(a, 1)]), np.eye(4), atol=0.01)
    assert result.report["units"]["chip0.core0.vpu"]["busy_cycles"] > 20 * x.size / 1024


def test_each_position_is_normal_over_the_seeds(tvp):
    names = [f"y{seed}" for seed in range(100)]
    nodes = [node("RandomNormal", "", y, shape=[4], seed=float(i)) for i, y in enumerate(names)]
    model = make_model([*nodes, node("Concat", " ".join(names), "y", axis=0)], {})
    draws = tvp.run(model).outputs[0].reshape(100, 4)
    assert (abs(draws.mean(0)) < 0.35).all() and (abs(draws.std(0) - 1) < 0.25).all()
