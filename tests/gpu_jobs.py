"""Writes kernel jobs and small PTX files."""

import json

import numpy as np
from harness import ROOT

EXAMPLES = ROOT / "examples/gpu"
CAPABILITIES = {
    "gpu-g80": 10,
    "gpu-fermi": 20,
    "gpu-k40": 35,
    "gpu-maxwell": 52,
    "gpu-p100": 60,
    "gpu-v100": 70,
    "gpu-t4": 75,
    "gpu-a100": 80,
    "gpu-h100": 90,
}
BODY_LINE = 9  # of the file that `kernel` writes


def kernel(tvp, body, head=""):
    """Its pointers are %x and %y. %i is the thread's number, and %xi and %yi are its words."""
    (tvp.folder / "k.ptx").write_text(
        f""".version 8.0\n.target sm_80\n.address_size 64 {head}
.entry k(.param .u64 x, .param .u64 y) {{
.reg .b32 %r<300>, %i, %t; .reg .f32 %f<16>; .reg .b64 %d<8>, %x, %y, %xi, %yi; .reg .pred %p<4>;
ld.param.u64 %x, [x]; ld.param.u64 %y, [y]; mov.u32 %t, %tid.x; mov.u32 %i, %ctaid.x;
mov.u32 %r0, %ntid.x; mad.lo.u32 %i, %i, %r0, %t;
mad.wide.u32 %xi, %i, 4, %x; mad.wide.u32 %yi, %i, 4, %y;
{body}
ret;
}}
"""
    )
    return "k.ptx"


def repeated(turns, body):
    return f"""mov.u32 %r299, {turns}; again: {body}
sub.u32 %r299, %r299, 1; setp.ne.u32 %p3, %r299, 0; @%p3 bra again;"""


def job(tvp, ptx, grid, block, *args, managed=False, **more):
    """Each array among the arguments becomes a buffer and an output: b0, b1 and so on."""
    buffers, names = {}, []
    for arg in args:
        if isinstance(arg, np.ndarray):
            name = f"b{len(buffers)}"
            np.save(tvp.folder / f"{name}.npy", arg)
            buffers[name] = {"file": f"{name}.npy", "output": True, "managed": managed}
        names.append(name if isinstance(arg, np.ndarray) else arg)
    fields = {"kind": "kernel", "ptx": str(ptx), "grid": grid, "block": block}
    text = json.dumps({**fields, "buffers": buffers, "args": names, **more}, indent=1)
    (tvp.folder / "job.yaml").write_text(text)
    return "job.yaml"


def launch(tvp, platform, *arguments, options=(), **more):
    return tvp.run(job(tvp, *arguments, **more), {}, "-p", platform, *options)


def failure(tvp, platform, *arguments, options=(), **more):
    """The error of a run that must fail in the simulated system."""
    done = tvp.call("run", job(tvp, *arguments, **more), "-p", platform, *options, "--json", "-")
    assert done.returncode == 1, done.stderr
    return json.loads(done.stdout)["error"]


def words(count=32):
    return np.zeros(count, np.uint32)
