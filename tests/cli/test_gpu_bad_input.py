"""Bad PTX and jobs are refused with their place, and a kernel's own faults name the thread."""

import random

import pytest
from gpu_jobs import BODY_LINE, EXAMPLES, failure, job, kernel, launch, words


def refusal(tvp, body="", platform="gpu-v100", grid=1, block=32, args=None, **more):
    args = [words(), words()] if args is None else args
    return tvp.refusal(
        "run", job(tvp, kernel(tvp, body), grid, block, *args, **more), "-p", platform
    )


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("frobnicate.u32 %r0, %r1;", "frobnicate"),
        ("add.u32 %r0, %r1;", "add.u32"),
        ("add.u32 %r0, %r1, %nothing;", "%nothing"),
        ("add.u32.rz %r0, %r1, %r1;", ".rz"),
        ("add.u64 %r0, %r1, %r1;", "%r1"),
        ("bra nowhere;", "nowhere"),
        ("add.u32 %r0, %r1, ?;", "?"),
        ("tex.1d.v4.f32.s32 {%f0, %f1, %f2, %f3}, [x, {%r0}];", "tex"),
        ("wgmma.fence.sync.aligned;", "wgmma"),
        ("cp.async.commit_group;", "sm_80"),
        ("st.param.u32 [x], %r0;", "parameter"),
    ],
)
def test_bad_ptx_names_its_line(tvp, body, cause):
    message = refusal(tvp, body)
    assert f"k.ptx:{BODY_LINE}:" in message
    assert cause in message


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ({"block": 1025}, "1024 threads"),
        ({"block": 1024, "platform": "gpu-g80"}, "512 threads"),
        ({"grid": [1, 65536]}, "65535"),
        ({"grid": 0}, "grid"),
        ({"shared_bytes": 100000}, "shared memory"),
        ({"registers": 64, "platform": "gpu-fermi"}, "63 registers"),
        ({"registers": 255, "block": 1024}, "too few registers"),
        ({"args": [words()]}, "takes 2 arguments"),
        ({"args": [words(), "b7"]}, "neither a number nor one of the buffers"),
        ({"args": [words(), 1.5]}, "whole number"),
        ({"kernel": "other"}, "not one of those"),
        ({"blocks": 3}, "blocks"),
        ({"platform": "tpu-v4"}, "GPU"),
    ],
)
def test_a_bad_launch_is_refused(tvp, more, cause):
    message = refusal(tvp, **more)
    assert "job.yaml" in message
    assert cause in message


@pytest.mark.parametrize(
    ("body", "thread", "cause"),
    [
        ("ld.global.u32 %r0, [%xi+4];", "thread (31, 0, 0) of block (1, 0, 0)", "byte 256 of 'b0'"),
        ("st.global.u32 [%yi+-4], 1;", "thread (0, 0, 0) of block (0, 0, 0)", "byte -4 of 'b1'"),
        ("ld.global.u64 %d0, [%xi];", "thread (1, 0, 0)", "misaligned"),
        ("ld.u32 %r0, [0];", "thread (0, 0, 0)", "no buffer"),
        ("st.shared.u8 [%t], 1;", "thread (16, 0, 0)", "shared memory"),
        ("ld.local.u32 %r0, [64];", "thread (0, 0, 0)", "local memory"),
        ("setp.eq.u32 %p0, %t, 7; @%p0 trap;", "thread (7, 0, 0)", "trap"),
        ("bar.sync 0, 64;", "thread (0, 0, 0)", "deadlock"),
        (
            "spin: ld.volatile.u32 %r0, [%x]; setp.eq.u32 %p0, %r0, 0; @%p0 bra spin;",
            "thread (",
            "deadlock",
        ),
    ],
)
def test_a_kernels_fault_names_the_thread_and_the_line(tvp, body, thread, cause):
    error = failure(
        tvp, "gpu-v100", kernel(tvp, body), 2, 32, words(64), words(64), shared_bytes=16
    )
    assert all(part in error for part in (f"k.ptx:{BODY_LINE}", thread, cause)), error


def test_a_spin_loop_that_stores_the_same_word_again_is_a_deadlock_without_an_l2(tvp):
    body = "spin: st.global.u32 [%y], 7; ld.volatile.global.u32 %r0, [%x];"
    body += "setp.eq.u32 %p0, %r0, 0; @%p0 bra spin;"
    options = ["--set=gpu.l2.size=0", "--max-cycles", 10_000_000]
    error = failure(tvp, "gpu-v100", kernel(tvp, body), 1, 32, words(), words(), options=options)
    assert "deadlock" in error


def test_a_long_loop_is_no_deadlock(tvp):
    body = "up: add.u32 %r1, %r1, 1; setp.lt.u32 %p0, %r1, 300000; @%p0 bra up; st.u32 [%y], %r1;"
    arguments = "gpu-v100", kernel(tvp, "mov.u32 %r1, 0;" + body), 1, 32, words(), words()
    assert launch(tvp, *arguments).outputs[1][0] == 300000
    assert "5000 cycles" in failure(tvp, *arguments, options=["--max-cycles", 5000])


def test_damaged_ptx_never_crashes(tvp):
    chance = random.Random(9)
    tokens = (EXAMPLES / "calls.ptx").read_text().replace(",", " , ").split(" ")
    steps = [{"int8": 1}, {"int32": 1}, {"int32": 3}]
    file = job(tvp, "k.ptx", 1, 32, steps, words())
    codes = set()
    for _ in range(60):
        damaged = list(tokens)
        damaged[chance.randrange(len(tokens))] = chance.choice(tokens)
        (tvp.folder / "k.ptx").write_text(" ".join(damaged))
        codes.add(tvp.call("run", file, "-p", "gpu-t4", "--max-cycles", 10**6).returncode)
    assert {2} <= codes <= {0, 1, 2}


def test_ptx_as_windows_saves_it(tvp):
    file = tvp.folder / kernel(tvp, "st.global.u32 [%yi], %t; // Größe")
    file.write_bytes(file.read_text().replace("\n", "\r\n").encode("utf-8-sig"))
    assert launch(tvp, "gpu-v100", file, 1, 32, words(), words()).outputs[1].tolist() == list(
        range(32)
    )
