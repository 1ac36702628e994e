"""Unified memory, and flipped bits in a GPU's memories."""

import numpy as np
import pytest
from gpu_jobs import failure, job, kernel, launch, repeated, words
from harness import fault_file, settings

INCREMENT = "ld.global.u32 %r0, [%xi]; add.u32 %r0, %r0, 1; st.global.u32 [%yi], %r0;"
MIB = 2**20


def increment(tvp, platform, size, *options, **more):
    x = np.arange(size // 4, dtype=np.uint32)
    arguments = kernel(tvp, INCREMENT), size // 1024, 256, x, 0 * x
    result = launch(tvp, platform, *arguments, options=options, **more)
    assert (result.outputs[1] == x + 1).all()
    return result


def test_pages_fault_in_from_pascal_on(tvp):
    placed, managed = (increment(tvp, "gpu-p100", 4 * MIB, managed=it) for it in (False, True))
    assert placed.report["gpu"]["page_faults"] == 0 < managed.report["gpu"]["page_faults"]
    assert managed.report["gpu"]["migrated_bytes"] == 8 * MIB
    assert managed.report["seconds"] > 8 * MIB / 12.8e9 > 10 * placed.report["seconds"]


def test_before_pascal_whole_buffers_move_at_launch(tvp):
    x = words(MIB)
    report = launch(tvp, "gpu-k40", kernel(tvp, INCREMENT), 1, 32, x, x, managed=True).report
    assert (report["gpu"]["page_faults"], report["gpu"]["migrated_bytes"]) == (0, 8 * MIB)
    report = launch(tvp, "gpu-v100", kernel(tvp, INCREMENT), 1, 32, x, x, managed=True).report
    assert (report["gpu"]["page_faults"], report["gpu"]["migrated_bytes"]) == (2, 2 * 65536)


def test_prefetching_saves_faults(tvp):
    def run(*options):
        return increment(
            tvp, "gpu-v100", 2 * MIB, *settings(gpu__sms=2), *options, managed=True
        ).report

    tree, none = run(), run(*settings(gpu__unified__prefetch="false"))
    assert none["gpu"]["page_faults"] == 64 > 2 * tree["gpu"]["page_faults"]
    file = tvp.folder / "job.yaml"
    file.write_text(
        file.read_text().replace('"managed": true', '"managed": true, "prefetch": true')
    )
    ahead = tvp.json("run", file, "-p", "gpu-v100", *settings(gpu__sms=2))
    assert ahead["gpu"]["page_faults"] == 0
    assert ahead["cycles"] < tree["cycles"] < none["cycles"]


def test_an_oversubscribed_gpu_evicts_and_loses_nothing(tvp):
    small = settings(hbm__stacks=1, hbm__stack_size="16MiB", hbm__spare_pages=0)
    figures = increment(tvp, "gpu-v100", 12 * MIB, *small, managed=True, repeat=2).report["gpu"]
    assert figures["evicted_bytes"] >= figures["migrated_bytes"] - 16 * MIB > 8 * MIB
    assert "device memory" in tvp.refusal(
        "run", "job.yaml", "-p", "gpu-v100", *small, *settings(gpu__unified__faults="false")
    )


# Word 0 of x goes into the L2, the L1, a register and shared memory, and is read much later.
HOLD = f"""ld.global.u32 %r1, [%x]; st.volatile.shared.u32 [0], %r1;
{repeated(1000, "")} ld.volatile.shared.u32 %r2, [0]; ld.global.ca.u32 %r3, [%x];
ld.global.cg.u32 %r4, [%x];
st.global.v4.u32 [%y], {{%r1, %r2, %r3, %r4}};"""


def hold(tvp, entry, *options):
    arguments = kernel(tvp, HOLD), 1, 1, words() + 64, words()
    return ("gpu-v100", *arguments), {
        "options": [fault_file(tvp, *entry), *options],
        "shared_bytes": 16,
    }


def whole_array(memory, size, bits):
    return [
        f"memory: {memory}, address: {address}, bits: {bits}, at: 3us"
        for address in range(0, size, 128)
    ]


@pytest.mark.parametrize(
    ("memory", "size", "place"),
    [("registers, sm: 0", 4096, 0), ("shared, sm: 0", 128, 1), ("l1, sm: 0", 128 * 1024, 2)],
)
def test_secded_guards_an_sms_memories(tvp, memory, size, place):
    arguments, more = hold(tvp, whole_array(memory, size, [0]))
    result = launch(tvp, *arguments, **more)
    assert result.report["ecc"]["corrected"] > 0
    assert result.outputs[1][:4].tolist() == [64] * 4
    arguments, more = hold(tvp, whole_array(memory, size, [0, 1]))
    assert memory.split(",")[0] in failure(tvp, *arguments, **more)
    if place > 0:
        arguments, more = hold(tvp, whole_array(memory, size, [0]), *settings(gpu__ecc="none"))
        assert launch(tvp, *arguments, **more).outputs[1][place] == 65


def test_secded_guards_the_l2(tvp):
    small = settings(gpu__l2__size="16KiB")
    arguments, more = hold(tvp, whole_array("l2", 16384, [0]), *small)
    assert launch(tvp, *arguments, **more).report["ecc"]["corrected"] == 1
    arguments, more = hold(tvp, whole_array("l2", 16384, [0]), *small, *settings(gpu__ecc="none"))
    assert launch(tvp, *arguments, **more).outputs[1][:4].tolist() == [64, 64, 64, 65]


@pytest.mark.parametrize("model", ["fast", "detailed"])
def test_a_fault_in_dram_is_corrected_or_named(tvp, model):
    options = settings(hbm__model=model)
    flip = "memory: hbm, tensor: b0, byte: 400, bits: "
    assert (
        increment(tvp, "gpu-v100", 4096, fault_file(tvp, flip + "[3]"), *options).report["ecc"][
            "corrected"
        ]
        >= 1
    )
    file = job(tvp, kernel(tvp, INCREMENT), 4, 256, words(1024), words(1024))
    done = tvp.call("run", file, "-p", "gpu-v100", fault_file(tvp, flip + "[3, 4]"), *options)
    assert done.returncode == 1
    assert "of 'b0'" in done.stderr
