""".npz archives as inputs, on the command line and in jobs."""

import numpy as np
import pytest

A = np.arange(6, dtype=np.float32).reshape(2, 3)
B = np.asfortranarray(np.arange(12).reshape(3, 4))


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
@pytest.mark.parametrize(
    "inputs", ["both.npz", "lr=1.npz", "a=both.npz b=both.npz", "a=one.npz b=both.npz"]
)
def test_an_input_is_the_only_array_or_the_one_of_its_name(tvp, save, inputs):
    save(tvp.folder / "both.npz", b=B, a=A)
    save(tvp.folder / "lr=1.npz", b=B, a=A)
    save(tvp.folder / "one.npz", A)
    options = [f"--input={one}" for one in inputs.split()]
    np.testing.assert_array_equal(tvp.run("gemm:2x4x3", {}, *options).outputs[0], A @ B)


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ("a=in.npz", "or one called 'a'; its arrays are: b, x"),
        ("in.npz", "there is no input 'x'"),
        ("in.npz b=in.npz", "--input b is given twice"),
        ("a=cut.npz", "cut.npz: not an .npz archive, or a truncated one"),
        ("flipped.npz", "flipped.npz: array 'x': it is damaged"),
        ("none.npz", "the archive has no array"),
    ],
)
def test_a_bad_archive_is_refused(tvp, inputs, message):
    np.savez(tvp.folder / "in.npz", x=A, b=B)
    np.savez(tvp.folder / "none.npz")
    whole = (tvp.folder / "in.npz").read_bytes()
    (tvp.folder / "cut.npz").write_bytes(whole[:-30])
    (tvp.folder / "flipped.npz").write_bytes(whole.replace(A.tobytes(), (-A).tobytes()))
    options = [f"--input={one}" for one in inputs.split()]
    assert message in tvp.refusal("run", "gemm:2x4x3", *options)


def test_a_job_takes_each_array_by_its_key(tvp):
    np.savez(tvp.folder / "all.npz", table=A, ids=[[1], [0]])
    (tvp.folder / "job.yaml").write_text("kind: embedding\ntable: all.npz\nids: all.npz\n")
    np.testing.assert_array_equal(tvp.run("job.yaml").outputs[0], A[::-1])


def test_a_kernels_buffer_takes_the_array_of_its_name(tvp):
    np.savez(tvp.folder / "all.npz", x=A, y=B)
    ptx = ".version 8.0\n.target sm_70\n.address_size 64\n.entry idle(.param .u64 p) { ret; }"
    (tvp.folder / "idle.ptx").write_text(ptx)
    job = "kind: kernel\nptx: idle.ptx\ngrid: [1]\nblock: [1]\nargs: [y]\n"
    (tvp.folder / "job.yaml").write_text(job + "buffers: {y: {file: all.npz, output: true}}")
    np.testing.assert_array_equal(tvp.run("job.yaml", {}, "-p", "gpu-t4").outputs[0], B)
