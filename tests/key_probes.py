"""Short runs that between them exercise every part of a TPU and of a GPU."""

import json
from dataclasses import dataclass

import numpy as np
from firmware import PRELUDE, build
from gpu_jobs import EXAMPLES, kernel, repeated
from harness import make_model, node, normal
from llm_models import llm_job, save_model
from onnx import TensorProto


@dataclass(frozen=True)
class Probe:
    command: str
    # A pattern of the keys for which it is tried first. That saves time, and decides nothing.
    suits: str = ""


def write(tvp, name, fields):
    (tvp.folder / name).write_text(json.dumps(fields, indent=1))
    return name


def inputs(tvp, prefix, **arrays):
    for name, array in arrays.items():
        np.save(tvp.folder / f"{prefix}_{name}.npy", array)
    return " ".join(f"--input={name}={prefix}_{name}.npy" for name in arrays)


def layers(tvp):
    nodes = [
        node("MatMul", "x w", "product"),
        node("Transpose", "product", "turned"),
        node("Softmax", "turned", "shares"),
        node("MatMul", "shares x", "y"),
        node("Softmax", "x", "z"),
    ]
    shapes = {"x": (TensorProto.FLOAT, [512, 256]), "w": (TensorProto.FLOAT, [256, 256])}
    return tvp.save(make_model(nodes, shapes, "y z"), "layers.onnx")


def gather(tvp):
    """Short rows at random, which meet in banks, and stores with gaps, which are read first."""
    ids = np.random.default_rng(0).integers(0, 32768, 2000)
    nodes = [node("Gather", "table ids", "rows"), node("Concat", "rows rows", "y", axis=1)]
    model = make_model(nodes, {"table": (TensorProto.FLOAT, [32768, 6]), "ids": ids})
    return f"{tvp.save(model, 'gather.onnx')} {inputs(tvp, 'gather', ids=ids)}"


def habits(tvp):
    """Work that each of the compiler's habits changes."""
    nodes = [
        node("Conv", "image filters", "features"),
        node("DequantizeLinear", "stored scale", "weights"),
        node("MatMul", "q weights", "keys"),
        node("MatMul", "q keys", "scores"),
        node("Softmax", "scores", "shares"),
        node("MatMul", "shares q", "mixed"),
        node("MatMul", "row mixed", "thin"),
        node("ReduceSum", "thin", "total"),
        node("Div", "thin total", "y"),
    ]
    shapes = {"image": [1, 8, 16, 16], "filters": [8, 8, 3, 3], "q": [2, 64, 64], "row": [2, 1, 64]}
    shapes = {name: (TensorProto.FLOAT, shape) for name, shape in shapes.items()}
    constants = {"stored": np.ones((64, 64), np.int8), "scale": np.float32(2)}
    return tvp.save(make_model(nodes, shapes, "y features", constants), "habits.onnx")


def traced(tvp):
    (tvp.folder / "traced.mlir").write_text("""
      func.func @main(%table: tensor<64x8xf32>, %ids: tensor<300x1xi32>) -> tensor<300x8xf32> {
        %rows = "stablehlo.gather"(%table, %ids) <{slice_sizes = array<i64: 1, 8>,
            dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0],
            start_index_map = [0], index_vector_dim = 1>}>
            : (tensor<64x8xf32>, tensor<300x1xi32>) -> tensor<300x8xf32>
        %zero = stablehlo.constant dense<0.0> : tensor<f32>
        %sums = "stablehlo.reduce_window"(%rows, %zero) <{window_dimensions = array<i64: 300, 1>,
            padding = dense<[[299, 0], [0, 0]]> : tensor<2x2xi64>}> ({
          ^bb0(%a: tensor<f32>, %b: tensor<f32>):
            %sum = stablehlo.add %a, %b : tensor<f32>
            stablehlo.return %sum : tensor<f32>
        }) : (tensor<300x8xf32>, tensor<f32>) -> tensor<300x8xf32>
        return %sums : tensor<300x8xf32>
      }""")
    return "traced.mlir"


# Each part leads to the next, so that a change in any moves the end of the run.
FIRMWARE = """
TVP_IN_SMEM volatile uint64_t words[2];
TVP_SHARED volatile int shared[2048];
#define faulty words[0]
#define inbox words[1]
static uint32_t pushed;

static void push(unsigned queue, tvp_header* header) {
  tvp_then(header, 1);
  tvp_push(queue, header);
  ++pushed;
}
static void copy(unsigned engine, uint64_t target, uint64_t source, uint32_t bytes) {
  tvp_dma command;
  tvp_copy(&command, target, source, bytes);
  push(TVP_QUEUE_DMA + engine, &command.header);
}
static void finish(void) { tvp_await(1, pushed); }
static void dawdle(void) { for (int i = 0; i < 3000; ++i) inbox = 0; }

static void read_faulty_words(void) {
  const uint64_t sources[] = {TVP_VMEM, TVP_HBM, TVP_HBM, TVP_CMEM_SIZE ? TVP_CMEM : TVP_VMEM};
  for (int i = 0; i < 4; ++i) copy(0, TVP_VMEM + 64, sources[i], 8), finish();
  inbox = faulty;
}
static void poll_memory(void) {
  faulty = 1, inbox = 0;
  copy(0, TVP_ADDRESS(inbox), TVP_ADDRESS(faulty), 8);
  while (inbox == 0) {}
}
static void crowd_the_ports_and_a_queue(void) {
  for (unsigned i = 0; i < 2; ++i) copy(i, TVP_VMEM + ((2 + i) << 20), TVP_VMEM + 4096, 1 << 19);
  finish();
  for (int i = 0; i < 30; ++i) copy(TVP_DMA_COUNT - 1, TVP_VMEM + 4096, TVP_HBM + 4096, 65536);
  dawdle(), finish();
}
static void load_and_store(int loads, int stores) {
  const tvp_tile tile = tvp_tile_at(TVP_VMEM + 4096, TVP_TYPE_FLOAT32, 256);
  tvp_vector command;
  tvp_vector_begin(&command, 128, 256);
  tvp_value value = 0;
  while (loads-- > 0) value = tvp_load(&command, tile);
  while (stores-- > 0) tvp_store(&command, tile, value);
  push(TVP_QUEUE_VPU, &command.header), finish();
}
static void send_small_behind_large(void) {
  tvp_dma command;
  for (unsigned chip = 2; chip > 0; --chip) {
    tvp_copy(&command, TVP_VMEM + 4096, TVP_VMEM + 4096, chip == 2 ? 1 << 17 : 4);
    tvp_send(&command, chip, 0, 2);
    tvp_then(&command.header, 2 + chip);
    tvp_push(TVP_QUEUE_DMA + chip - 1, &command);
  }
  tvp_await(3, 1), dawdle(), tvp_await(4, 1);
}

int main(void) {
  if (TVP_CHIP_COUNT > 2) return send_small_behind_large(), 0;
  shared[0] = 1;
  shared[1] = shared[0] * shared[0] / shared[0] + (int)(1.5 / shared[0]);
  read_faulty_words();
  poll_memory();
  copy(0, tvp_in_core(TVP_CORE_COUNT - 1, TVP_VMEM + 8192), TVP_VMEM + 4096, 4096), finish();
  crowd_the_ports_and_a_queue();
  load_and_store(3, 1);
  load_and_store(1, 3);
  return 0;
}
"""


def flips(tvp, name, *memories, **more):
    faults = [{"memory": memory, "address": 0, "bits": [1], **more} for memory in memories]
    return f"--faults={write(tvp, name, {'faults': faults})}"


def tpu_probes(tvp, keys):
    save_model(tvp, has_weights=False, num_hidden_layers=1)
    (tvp.folder / llm_job(tvp, {"length": 32})).rename(tvp.folder / "llm.yaml")
    table = {"table": {"rows": 4096, "dim": 8}, "ids": {"count": 2048}, "bag_size": 4}
    lookups = write(tvp, "lookups.yaml", {"kind": "embedding", **table})
    # With this heap, it does not fit in the smallest program RAM.
    firmware = build(tvp, PRELUDE + FIRMWARE, "-Wl,--defsym=__heap_size=2M")
    scales = np.float32([[1], [2**-130]])
    reals = inputs(tvp, "reals", a=normal(2, 64) * scales, b=normal(64, 8))
    long = 2**17 + 1
    lowest = inputs(
        tvp, "lowest", a=np.full((1, long), -128, np.int8), b=np.full((long, 1), -128, np.int8)
    )
    memories = ["hbm", "vmem", "smem"] + ["cmem"] * (keys["cmem.size"]["value"] > 0)
    return [
        Probe(f"run {layers(tvp)} --precision=bf16 --timing-only", "."),
        Probe("run gemm:256x128x128 --precision=int8 --timing-only", r".*int8"),
        Probe("run gemm:256x128x128 --precision=fp8 --timing-only", r".*fp8"),
        Probe(f"run gemm:2x8x64 {reals} --outputs=out", r"mxu\.(num|model)"),
        Probe(f"run gemm:1x1x{long} --precision=int8 {lowest} --outputs=out", r".*saturate"),
        Probe(f"run {gather(tvp)} --timing-only", r"hbm\.(timing|controller)"),
        Probe(
            f"run {lookups} --timing-only",
            r"sparsecore|hbm\.(timing\.(trc|trrd|tfaw|act|comm)|height|.*bank|address)",
        ),
        # On a slower path, a long read makes up for the turn of the bus before it.
        Probe("run allreduce:1MiB --slice=2x2 --timing-only --set=hbm.efficiency=1", r".*twtr"),
        Probe(f"run {habits(tvp)} --precision=bf16 --timing-only", r"compiler"),
        Probe(f"run {traced(tvp)} --timing-only", r".*(index_interval|gathers|scan)"),
        Probe("run llm.yaml --timing-only", r".*attention"),
        Probe(
            f"run {firmware} {flips(tvp, 'flips.yaml', *memories)}",
            r"smem|.*(\.ecc|core_link|spare|_slots|d_ports|e_ports|collective)",
        ),
        Probe(f"run {firmware} --slice=3", r".*priority"),
        Probe(f"run {firmware}", r"scalar\.(ram|quantum|queue|cycles)|shared_ram|dma\.in_flight"),
        Probe("run allreduce:1KiB --slice=2x2x10 --timing-only", r"pod\.(switch|one)"),
        Probe("run allreduce:64KiB --slice=4 --timing-only", r"ici|pod|.*handshakes"),
        Probe("run alltoall:256KiB --slice=2x2x2 --timing-only", r"ici|.*link_byte"),
    ]


def memory_probes(tvp, keys):
    return [
        Probe("memory --pattern=random_mix --requests=3000", "."),
        Probe("memory --pattern=seq_mix --requests=3000 --request-bytes=48"),
        Probe("memory --pattern=pingpong --requests=1000", r".*row_hit_cap"),
    ]


def network_probes(tvp, keys):
    return [
        Probe("network --shape=3x3 --load=0.7 --cycles=200", "."),
        Probe("network --shape=5x2 --traffic=gpcnet", r".*priority"),
    ]


def pod_probes(tvp, keys):
    jobs = {"jobs": [{"slice": "4x4x8", "duration": "1h"}, {"slice": "8x8x4", "duration": "1h"}]}
    return [Probe(f"pod {write(tvp, 'jobs.yaml', jobs)}", ".")]


def mma_probes(tvp, keys):
    words = np.float32(np.float16(normal(20, 2, 16) ** 5)).view(np.uint32)
    rows = [",".join(" ".join(f"{word:08x}" for word in side) for side in row) for row in words]
    (tvp.folder / "dots.csv").write_text("a,b,c\n" + "".join(f"{row},00000000\n" for row in rows))
    return [Probe("mma dots.csv --types=fp16:fp32", ".")]


def kernel_job(tvp, name, body, grid=8, block=256, head="", managed=False, words=1 << 14, **more):
    (tvp.folder / kernel(tvp, body, head)).rename(tvp.folder / f"{name}.ptx")
    x = {"dtype": "float32", "shape": [words], "fill": "random", "managed": managed}
    buffers = {"x": x, "y": {"dtype": "float32", "shape": [1 << 14], "output": True}}
    launch = {"ptx": f"{name}.ptx", "grid": grid, "block": block, "args": ["x", "y"]}
    fields = {"kind": "kernel", **launch, "buffers": buffers, **more}
    return f"run {write(tvp, f'{name}.yaml', fields)} --outputs=out"


def half_sums_job(tvp):
    square = {"dtype": "float16", "shape": [16, 16], "fill": "random"}
    launch = {"kernel": "gemm_fp16_sums", "grid": 1, "block": 32, "args": [16, 16, "a", "a", "c"]}
    fields = {"kind": "kernel", "ptx": str(EXAMPLES / "wmma_gemm.ptx"), **launch}
    return write(tvp, "half_sums.yaml", {**fields, "buffers": {"a": square, "c": square}})


def gpu_probes(tvp, keys):
    memories = ".shared .b32 tile[1025]; .const .b32 table[1024];"
    everyday = """ld.global.f32 %f1, [%xi]; mad.wide.u32 %d0, %t, 8, 0; mov.u64 %d1, tile;
add.u64 %d1, %d1, %d0; and.b32 %r3, %t, 6; mad.wide.u32 %d2, %r3, 4, 0; mov.u64 %d3, tile;
add.u64 %d2, %d2, %d3; mov.u64 %d4, table; mov.u32 %r1, %t;""" + repeated(
        3,
        """ld.global.f32 %f2, [%xi]; mad.rn.f32 %f1, %f1, %f2, %f2; mul.lo.u32 %r1, %r1, %r1;
add.u32 %r2, %r2, %t; sin.approx.f32 %f3, %f1; st.shared.f32 [%d1], %f3; bar.sync 0;
ld.shared.f32 %f4, [%d2]; add.f32 %f1, %f1, %f4; ld.const.f32 %f5, [%d4];
ld.const.f32 %f6, [%d4+2048]; add.f32 %f5, %f5, %f6; add.f32 %f1, %f1, %f5;
st.global.f32 [%yi], %f1; add.u32 %r2, %r2, %r1; st.global.u32 [%yi+32768], %r2;""",
    )
    doubles = "cvt.rn.f64.u32 %d0, %t;" + "mul.f64 %d0, %d0, %d0; add.u32 %r1, %r1, %t;" * 8
    doubles += "st.global.f64 [%y], %d0; st.global.u32 [%yi+8], %r1;"
    halves = "mov.u32 %r1, %t;" + "mul.f16x2 %r1, %r1, %r1;" * 8 + "st.global.u32 [%yi], %r1;"
    atomics = "atom.shared.add.u32 %r1, [tile], 1; atom.global.add.u32 %r2, [%y], %r1;"
    long_loop = repeated(2, "xor.b32 %r1, %r1, %t; add.u32 %r1, %r1, %i;" * 300)
    long_loop += "st.global.u32 [%yi], %r1;"
    branches = """setp.lt.u32 %p0, %t, 16; @%p0 bra second;
wait: ld.volatile.global.u32 %r1, [%y]; setp.eq.u32 %p1, %r1, 0; @%p1 bra wait;
st.volatile.global.u32 [%y+4], 1; ret;
second: st.volatile.global.u32 [%y], 1;
answer: ld.volatile.global.u32 %r1, [%y+4]; setp.eq.u32 %p1, %r1, 0; @%p1 bra answer;"""
    scattered = "mad.wide.u32 %d0, %t, 65664, %x;" + repeated(
        2, "ld.volatile.global.u32 %r1, [%d0]; st.global.u32 [%yi], %r1;"
    )
    far = {"grid": 1, "block": 64, "words": 1 << 21}
    zeros = "ld.volatile.global.u32 %r1, [%yi]; st.global.u32 [%yi], %r1;"
    stuck = {"memory": "shared", "sm": 0, "address": 0, "bits": [1], "kind": "stuck_at_1"}
    in_sm = write(tvp, "in_sm.yaml", {"faults": [{**stuck, "at": "1ns"}]})
    in_hbm = write(tvp, "in_hbm.yaml", {"faults": [{"tensor": "x", "byte": 0, "bits": [1, 2]}]})
    # Each lane has a row of the DRAM, to which later warps come back.
    spread = """and.b32 %r1, %i, 63; shr.u32 %r2, %i, 6; mad.wide.u32 %d0, %r1, 1920, %x;
mad.wide.u32 %d0, %r2, 128, %d0; ld.global.u32 %r1, [%d0]; add.u32 %r1, %r1, 1;
st.global.u32 [%d0+131072], %r1;"""
    crowded = {
        "grid": 2,
        "block": 32,
        "registers": min(168, keys["gpu.registers.per_thread"]["value"]),
        "shared_bytes": 100,
    }
    usual = kernel_job(tvp, "everyday", everyday, head=memories)
    return [
        Probe(usual, "."),
        Probe(kernel_job(tvp, "doubles", doubles, grid=1), r".*fp64"),
        Probe(kernel_job(tvp, "halves", halves, grid=1), r"gpu\.(lanes|latency)\.fp16"),
        Probe(kernel_job(tvp, "atomics", atomics, grid=1, head=memories), r".*atomic"),
        Probe(
            kernel_job(tvp, "crowded", zeros, **crowded), r"gpu\.(registers|limits|shared\.unit)"
        ),
        Probe(kernel_job(tvp, "long_loop", long_loop, grid=1, block=32), r"gpu\.code"),
        Probe(kernel_job(tvp, "branches", branches, grid=1, block=32), r".*thread_pcs"),
        Probe(kernel_job(tvp, "scattered", scattered, **far), r"gpu\.tlb"),
        Probe(kernel_job(tvp, "spread", spread, grid=4, words=1 << 17), r"hbm"),
        Probe(kernel_job(tvp, "managed", scattered, managed=True, **far), r"gpu\.unified|host"),
        Probe(kernel_job(tvp, "zeros", zeros), r".*compression"),
        Probe(f"{usual} --faults={in_sm}", r"gpu\.ecc"),
        Probe(f"{usual} --faults={in_hbm}", r"hbm\.(ecc|spare)"),
        Probe("run gemm:32x32x64 --precision=fp16 --outputs=out", r".*tensor"),
        Probe("run gemm:32x32x64 --precision=int8", r".*tensor.latency.integer"),
        Probe(f"run {half_sums_job(tvp)}", r".*tensor.latency.fp16"),
    ]
