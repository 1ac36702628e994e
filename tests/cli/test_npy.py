""".npy files as NumPy writes them."""

import numpy as np
import pytest
from harness import make_model, node

VALUES = np.arange(24, dtype=np.float32).reshape(2, 3, 4)


def doubled(tvp, declared, given):
    model = make_model([node("Add", "x x", "y")], {"x": declared})
    return tvp.run(model, {"x": given}).outputs[0]


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("kind", "<f4 >f4 <f8 >f8 >f2 <i8 >i8 >u2 u1 ?".split())
def test_any_type_and_order(tvp, kind, order):
    given = VALUES.astype(kind, order)
    np.testing.assert_array_equal(doubled(tvp, VALUES, given), 2 * np.float32(given))


@pytest.mark.parametrize("kind", ["<f4", ">f8"])
@pytest.mark.parametrize("shape", [(), (0,), (2, 0, 3)])
def test_no_axes_or_no_values(tvp, shape, kind):
    found = doubled(tvp, np.ones(shape, np.float32), np.full(shape, 3, kind, "F"))
    assert (found.shape, found.tolist()) == (shape, np.full(shape, 6).tolist())


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_each_version(tvp, version):
    with open(tvp.folder / "X.NPY", "wb") as file:
        np.lib.format.write_array(file, VALUES, version)
    model = make_model([node("Neg", "x", "y")], {"x": VALUES})
    np.testing.assert_array_equal(tvp.run(model, {}, "--input=x=X.NPY").outputs[0], -VALUES)


@pytest.mark.parametrize("kind", ["c8", "O", "M8[s]", "f4,f4", "g"])
def test_other_types_are_named(tvp, kind):
    model = tvp.save(make_model([node("Neg", "x", "y")], {"x": VALUES}))
    assert "input0.npy: dtype" in tvp.refusal("run", model, *tvp.feed({"x": np.zeros(3, kind)}))
