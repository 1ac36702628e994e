"""Measure a simulated GPU as a real one is measured: with small kernels and the clock register.

Usage: python3 examples/gpu/microbenchmarks.py gpu-v100 gpu-t4
"""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

PROGRAM = os.environ.get("TENSORVP", str(Path(__file__).parents[2] / "build/bin/tensorvp"))
CHAIN = 128  # instructions between two readings of the clock
MIB = 2**20

# In each, {0} is the register that it reads and writes.
ARITHMETIC = {
    "ffma": "fma.rn.f32 %f{0}, %f{0}, %f9, %f9;",
    "hfma2": "fma.rn.f16x2 %r{0}, %r{0}, %r9, %r9;",
    "dfma": "fma.rn.f64 %g{0}, %g{0}, %g9, %g9;",
    "imad": "mad.lo.s32 %r{0}, %r{0}, %r9, %r9;",
    "mufu": "rsqrt.approx.f32 %f{0}, %f{0};",
}
MACS = {"ffma": 1, "hfma2": 2, "dfma": 1}


def registers(first: int, count: int) -> str:
    return "{" + ", ".join(f"%m{first + i}" for i in range(count)) + "}"


def wmma(types: str, number: int = 0) -> str:
    sums = registers(8 + 8 * number, 4 if types == "f16.f16" else 8)
    operand = registers(0, 2 if "s8" in types else 8)
    return f"wmma.mma.sync.aligned.row.col.m16n16k16.{types} {sums}, {operand}, {operand}, {sums};"


def loop(turns: int, body: str) -> str:
    return f"""mov.u32 %turn, {turns};
again:
  {body}
  sub.u32 %turn, %turn, 1; setp.ne.u32 %p, %turn, 0; @%p bra again;"""


def entry(name: str, body: str) -> str:
    return f""".entry {name}(.param .u64 data, .param .u64 out) {{
  .reg .b32 %r<10>, %m<48>, %t<4>, %turn; .reg .f32 %f<10>; .reg .f64 %g<10>;
  .reg .b64 %d<4>, %data, %out; .reg .pred %p;
  ld.param.u64 %data, [data]; ld.param.u64 %out, [out];
  {body}
  ret;
}}
"""


class Gpu:
    def __init__(self, platform: str) -> None:
        self.platform = platform
        shown = self.call("platforms", platform)
        self.keys = {name: key["value"] for name, key in shown["keys"].items()}

    def call(self, *arguments: str) -> Any:
        return json.loads(subprocess.check_output([PROGRAM, *arguments, "--json", "-"]))

    def run(
        self, bodies: list[tuple[str, int, int]], data_bytes: int = 1024, is_zero: bool = False
    ) -> tuple[Any, int]:
        """Launches each body with its grid and block. Gives the last launch, and its output."""
        head = ".version 7.0\n.target sm_80\n.address_size 64\n"
        head += ".shared .align 16 .b32 tile[2048];\n.const .b32 table[4];\n"
        fill = {} if is_zero else {"fill": "random"}
        job = {
            "kind": "kernel",
            "ptx": "probe.ptx",
            "buffers": {
                "data": {"dtype": "float32", "shape": [data_bytes // 4], **fill},
                "out": {"dtype": "uint32", "shape": [1], "output": True},
            },
            "args": ["data", "out"],
            "launches": [
                {"kernel": f"probe{i}", "grid": grid, "block": block}
                for i, (_, grid, block) in enumerate(bodies)
            ],
        }
        with tempfile.TemporaryDirectory() as folder:
            entries = [entry(f"probe{i}", body) for i, (body, _, _) in enumerate(bodies)]
            Path(folder, "probe.ptx").write_text(head + "".join(entries))
            Path(folder, "job.yaml").write_text(json.dumps(job))
            report = self.call(
                "run", f"{folder}/job.yaml", "-p", self.platform, "--outputs", folder
            )
            return report["layers"][-1], int(np.load(f"{folder}/out.npy")[0])

    def timed(self, setup: str, step: str, turns: int = 2) -> str:
        """Only the last turn counts, so that the caches are warm."""
        chain = f"mov.u32 %t0, %clock;\n{step * CHAIN}\nmov.u32 %t1, %clock;"
        return f"{setup}\n{loop(turns, chain)}\nsub.u32 %t0, %t1, %t0; st.global.u32 [%out], %t0;"

    def latency(self, step: str, setup: str = "", threads: int = 1) -> float:
        return self.run([(self.timed(setup, step), 1, threads)])[1] / CHAIN

    def chase(self, load: str, stride: int, turns: int, flush_bytes: int = 0) -> float:
        """Follows a ring of pointers. Reading other data first pushes them out of the L2."""
        link = "".join(
            f"add.u64 %d0, %data, {(i + 1) % CHAIN * stride};"
            f"st.global.u64 [%data+{i * stride}], %d0;"
            for i in range(CHAIN)
        )
        flush = self.streaming(flush_bytes, False, CHAIN * stride) if flush_bytes else ("", 1, 1)
        chase = self.timed("", f"{load}.u64 %data, [%data];", turns)
        bodies = [(link, 1, 1), flush, (chase, 1, 1)]
        return self.run(bodies, CHAIN * stride + flush_bytes)[1] / CHAIN

    def cold_load(self) -> float:
        """Each is on a new page, and adds the zero that it finds to the next address."""
        page = self.keys["gpu.tlb.page"]
        step = f"ld.global.cg.u64 %d0, [%data]; add.u64 %d1, %data, {page};"
        body = self.timed("", step + "add.u64 %data, %d1, %d0;", 1)
        return self.run([(body, 1, 1)], CHAIN * page, is_zero=True)[1] / CHAIN

    def streaming(self, size: int, copies: bool, start: int = 0) -> tuple[str, int, int]:
        body = f"""mov.u32 %t0, %ctaid.x; mov.u32 %t1, %tid.x; mad.lo.u32 %t0, %t0, 256, %t1;
  mad.wide.u32 %d0, %t0, 16, %data; ld.global.cg.v4.b32 {registers(0, 4)}, [%d0+{start}];"""
        store = f"st.global.v4.b32 [%d0+{size}], {registers(0, 4)};"
        return body + (store if copies else ""), size // 4096, 256

    def latencies(self) -> dict[str, float]:
        """In cycles."""
        has_l1 = self.keys["gpu.l1.size"] > 0 and self.keys["gpu.l1.loads"] != "local"
        shared = "mov.u32 %r0, tile; st.shared.u32 [tile], %r0;"
        atomic = "atom.shared.add.u32 %r0, [%r0], 0;"
        found = {
            f"{name}_dependent": self.latency(ARITHMETIC[name].format(0)) for name in self.units()
        }
        found["shared_no_conflict"] = self.latency("ld.shared.u32 %r0, [%r0];", shared)
        found["constant_l1_hit"] = self.latency("ld.const.u32 %r0, [%r0];", "mov.u32 %r0, 0;")
        if self.keys["gpu.capability"] >= 12:
            found["shared_atomic_uncontended"] = self.latency(atomic, shared)
            found["shared_atomic_32_threads"] = self.latency(atomic, shared, 32)
        if has_l1:
            found["l1_hit"] = self.chase("ld.global.nc", 8, 2)
        if self.keys["gpu.l2.size"] > 0:
            found["l2_hit"] = self.chase("ld.global.cg", 128, 2)
        flush_bytes = max(MIB, 3 * self.keys["gpu.l2.size"] // 2)
        found["dram_tlb_hit"] = self.chase("ld.global.cg", 4096, 1, flush_bytes)
        found["dram_tlb_miss"] = self.cold_load()
        if self.keys["gpu.tensor.macs"] > 0:
            found["wmma_m16n16k16_fp32_acc"] = self.latency(wmma("f32.f32"), threads=32)
            found["wmma_m16n16k16_fp16_acc"] = self.latency(wmma("f16.f16"), threads=32)
        if self.keys["gpu.capability"] >= 72:
            found["wmma_m16n16k16_int8"] = self.latency(wmma("s32.s8.s8.s32"), threads=32)
        return found

    def units(self) -> list[str]:
        lacks = {
            "dfma": self.keys["gpu.lanes.fp64"] == 0,
            "hfma2": self.keys["gpu.capability"] < 53,
        }
        return [name for name in ARITHMETIC if not lacks.get(name)]

    def rate(self, body: str, turns: int, setup: str = "") -> float:
        """Turns of a warp in a second, with 16 warps on every SM."""
        sms = self.keys["gpu.sms"]
        launch, _ = self.run([(setup + loop(turns, body), 2 * sms, 256)])
        return float(16 * sms * turns * self.keys["clock"] / launch["cycles"])

    def rates(self) -> dict[str, float]:
        """In operations or bytes a second."""
        found = {}
        for name in (name for name in self.units() if name in MACS):
            body = "".join(ARITHMETIC[name].format(i % 8) for i in range(256))
            found[name] = self.rate(body, 8) * 256 * 32 * 2 * MACS[name]
        for name, types, first in ("tensor", "f32.f32", 70), ("tensor_int8", "s32.s8.s8.s32", 72):
            if self.keys["gpu.capability"] >= first:
                body = "".join(wmma(types, i % 4) for i in range(8))
                found[name] = self.rate(body, self.keys["gpu.tensor.macs"] // 64) * 8 * 2 * 16**3
        setup = "mov.u32 %t0, %laneid; mov.u32 %t1, tile; mad.lo.u32 %t0, %t0, 8, %t1;"
        body = "".join(f"ld.volatile.shared.b64 %d{i % 4}, [%t0];" for i in range(64))
        found["shared"] = self.rate(body, 4, setup) * 64 * 32 * 8
        size = max(8 * MIB, 2 * self.keys["gpu.l2.size"])
        # The first copy fills the L2 with lines to write back, as in a longer one.
        launch, _ = self.run([self.streaming(size, True)] * 2, 2 * size)
        found["dram_copy"] = 2 * size * self.keys["clock"] / launch["cycles"]
        return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("platforms", nargs="+", help="presets or platform files")
    for platform in parser.parse_args().platforms:
        gpu = Gpu(platform)
        print(platform)
        for name, cycles in gpu.latencies().items():
            print(f"  {name:28}{cycles:10.1f} cycles")
        for name, rate in gpu.rates().items():
            unit = "GB/s" if name in ("shared", "dram_copy") else "Gop/s"
            print(f"  {name:28}{rate / 1e9:10.0f} {unit}")


if __name__ == "__main__":
    main()
