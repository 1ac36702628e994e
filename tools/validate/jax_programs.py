"""The JAX programs that were timed on a v6e, written from their descriptions.

The measurements are those of JAXBench, and of Reactant.jl for VGG-11. Each program is a function
and the shapes of its arguments, which are bf16 unless they say otherwise.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax, nn

Function = Callable[..., Any]
Shape = tuple[int, ...]
MASKED = -1e9


@dataclass(frozen=True)
class Program:
    function: Function
    arguments: Sequence[Any]


PROGRAMS: dict[str, Program] = {}


def program(name: str, *shapes: Shape | jax.ShapeDtypeStruct) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        typed = [
            jax.ShapeDtypeStruct(one, jnp.bfloat16) if isinstance(one, tuple) else one
            for one in shapes
        ]
        PROGRAMS[name] = Program(function, typed)
        return function

    return register


def int32(*shape: int) -> jax.ShapeDtypeStruct:
    return jax.ShapeDtypeStruct(shape, jnp.int32)


def float32(*shape: int) -> jax.ShapeDtypeStruct:
    return jax.ShapeDtypeStruct(shape, jnp.float32)


def normalise(x: Array, axes: int | Shape) -> Array:
    centred = x - jnp.mean(x, axes, keepdims=True)
    return centred / jnp.sqrt(jnp.var(x, axes, keepdims=True) + 1e-5)


def mish(x: Array) -> Array:
    return x * jnp.tanh(nn.softplus(x))


def lower_triangle(size: int) -> Array:
    return jnp.tril(jnp.ones((size, size), bool))


def causal_attention(q: Array, k: Array, v: Array, scale: float = 1) -> Array:
    scores = jnp.einsum("...qd,...kd->...qk", q, k) * scale
    weights = nn.softmax(jnp.where(lower_triangle(q.shape[-2]), scores, MASKED))
    return jnp.einsum("...qk,...kd->...qd", weights, v)


def convolve(x: Array, w: Array) -> Array:
    """From channels first to channels last."""
    return lax.conv_general_dilated(
        x.transpose(0, 2, 3, 1),
        w.transpose(2, 3, 1, 0),
        (1, 1),
        "VALID",
        dimension_numbers=("NHWC", "HWIO", "NHWC"),
    )


def channels_first(x: Array) -> Array:
    return jnp.moveaxis(x, -1, 1)


@program("1p_Flash_Attention", *[(4, 64, 4096, 128)] * 3)
def plain_attention(q: Array, k: Array, v: Array) -> Array:
    return causal_attention(q, k, v, 128**-0.5)


@program(
    "3p_MLA_Attention",
    *[(4, 2048, 7168), (7168, 1536), (1536, 24576), (7168, 576)],
    *[(512, 16384), (512, 16384), (16384, 7168)],
)
def latent_attention(
    x: Array, q_down: Array, q_up: Array, kv_down: Array, k_up: Array, v_up: Array, out: Array
) -> Array:
    batch, length = x.shape[:2]
    angles = jnp.outer(jnp.arange(length), 1e4 ** -(jnp.arange(0, 64, 2) / 64))[:, None]

    def rotated(y: Array) -> Array:
        even, odd = y[..., 0::2], y[..., 1::2]
        cos, sin = jnp.cos(angles), jnp.sin(angles)
        pairs = jnp.stack([even * cos - odd * sin, even * sin + odd * cos], -1)
        return pairs.reshape(y.shape).astype(y.dtype)

    def by_head(y: Array) -> Array:
        return y.reshape(batch, length, 128, -1)

    q, compressed = by_head(x @ q_down @ q_up), x @ kv_down
    latent = compressed[..., :512]
    shared_key = jnp.broadcast_to(compressed[:, :, None, 512:], (batch, length, 128, 64))
    q = jnp.concatenate([q[..., :128], rotated(q[..., 128:])], -1)
    k = jnp.concatenate([by_head(latent @ k_up), rotated(shared_key)], -1)
    q, k, v = (y.swapaxes(1, 2) for y in (q, k, by_head(latent @ v_up)))
    return causal_attention(q, k, v, 192**-0.5).swapaxes(1, 2).reshape(batch, length, -1) @ out


@program("4p_Sparse_Attention", (64, 4096, 128), (8, 4096, 128), (8, 4096, 128))
def grouped_attention(q: Array, k: Array, v: Array) -> Array:
    return causal_attention(q, jnp.repeat(k, 8, 0), jnp.repeat(v, 8, 0))


@program(
    "6p_Paged_Attention",
    *[(64, 64, 128), (16384, 16, 8, 128), (16384, 16, 8, 128)],
    *[int32(64), int32(64, 256), int32(65)],
)
def paged_attention(
    queries: Array, k_pages: Array, v_pages: Array, lengths: Array, table: Array, starts: Array
) -> Array:
    def attend(sequence: Array) -> Array:
        q = lax.dynamic_slice_in_dim(queries, starts[sequence], 1)
        k, v = (
            jnp.repeat(pages[table[sequence]].reshape(4096, 8, 128), 8, 1)
            for pages in (k_pages, v_pages)
        )
        scores = jnp.einsum("qhd,khd->hqk", q, k) * 128**-0.5
        weights = nn.softmax(jnp.where(jnp.arange(4096) < lengths[sequence], scores, MASKED))
        return jnp.einsum("hqk,khd->qhd", weights, v)[0]

    return jax.vmap(attend)(jnp.arange(64))


program("8p_GEMM", (8192, 8192), (8192, 28672))(jnp.matmul)
program("14p_Ragged_Dot", (8, 1024, 4096), (8, 4096, 14336))(jnp.matmul)


@program("9p_SwiGLU_MLP", (2, 4096, 8192), (8192, 28672), (8192, 28672), (28672, 8192))
def gated_block(x: Array, gate: Array, up: Array, down: Array) -> Array:
    return (nn.silu(x @ gate) * (x @ up)) @ down


@program("10p_Sparse_MoE", (2, 4096, 4096), (4096, 8), *[(8, 4096, 14336)] * 2, (8, 14336, 4096))
def all_experts(x: Array, router: Array, gate: Array, up: Array, down: Array) -> Array:
    logits, chosen = lax.top_k(x @ router, 2)
    inner = nn.silu(jnp.einsum("bse,nem->bsnm", x, gate)) * jnp.einsum("bse,nem->bsnm", x, up)
    weights = (nn.one_hot(chosen, 8) * nn.softmax(logits)[..., None]).sum(2)
    return jnp.einsum("bsne,bsn->bse", jnp.einsum("bsnm,nme->bsne", inner, down), weights)


@program("12p_RMSNorm", (8, 4096, 8192), (8192,))
def rms_norm(x: Array, gain: Array) -> Array:
    wide = x.astype(jnp.float32)
    return (wide * lax.rsqrt(jnp.mean(wide**2, -1, keepdims=True) + 1e-5)).astype(x.dtype) * gain


@program("16p_Mamba2_SSD", *[(4, 64, 4096, 64)] * 3, float32(4, 64, 4096))
def state_space(q: Array, k: Array, v: Array, a: Array) -> Array:
    sums = jnp.cumsum(jnp.log(nn.sigmoid(a) + 1e-8), -1)
    decay = jnp.exp(jnp.where(lower_triangle(4096), sums[..., None] - sums[..., None, :], MASKED))
    scores = jnp.einsum("bhqd,bhkd->bhqk", q.astype(jnp.float32), k.astype(jnp.float32)) * decay
    total = scores.sum(-1, keepdims=True)
    scores /= jnp.maximum(jnp.abs(jnp.where(jnp.abs(total) < 1e-6, 1, total)), 1)
    return jnp.einsum("bhqk,bhkd->bhqd", scores.astype(v.dtype), v)


@program("18k_Conv2D_ReLU_BiasAdd", (128, 64, 128, 128), (128, 64, 3, 3), (128,), (128, 1, 1))
def convolution_with_biases(x: Array, w: Array, b: Array, c: Array) -> Array:
    return channels_first(nn.relu(convolve(x, w) + b)) + c


@program(
    "28k_ConvTranspose3d_LayerNorm_GELU_Scaling",
    *[(32, 32, 16, 32, 32), (32, 64, 4, 4, 4), (64,), (64,), (64,)],
)
def transposed_convolution(x: Array, w: Array, b: Array, g: Array, e: Array) -> Array:
    spread = jnp.zeros((32, 31, 63, 63, 32), x.dtype)
    spread = spread.at[:, ::2, ::2, ::2].set(jnp.moveaxis(x, 1, -1))
    y = lax.conv_general_dilated(
        spread,
        jnp.flip(w, (2, 3, 4)).transpose(2, 3, 4, 0, 1),
        (1, 1, 1),
        [(2, 2)] * 3,
        dimension_numbers=("NDHWC", "DHWIO", "NDHWC"),
    )
    return nn.gelu(normalise(channels_first(y + b), -1) * g + e) * 1.0


@program("34k_Conv2d_Activation_BatchNorm", (64, 64, 128, 128), (128, 64, 3, 3), *[(128,)] * 3)
def convolution_with_batch_norm(x: Array, w: Array, b: Array, g: Array, e: Array) -> Array:
    y = normalise(mish(channels_first(convolve(x, w) + b)), (0, 2, 3))
    return y * g[:, None, None] + e[:, None, None]


@program(
    "46k_Conv2d_GroupNorm_Tanh_HardSwish_ResidualAdd_LogSumExp",
    *[(128, 8, 128, 128), (64, 8, 3, 3), (64,), (64,), (64,)],
)
def convolution_with_group_norm(x: Array, w: Array, b: Array, g: Array, e: Array) -> Array:
    y = channels_first(convolve(x, w) + b)
    normal = normalise(y.reshape(128, 16, 4, 126, 126), (2, 3, 4)).reshape(y.shape)
    t = jnp.tanh(normal * g[:, None, None] + e[:, None, None])
    return nn.logsumexp(t * jnp.clip(t + 3, 0, 6) / 6 + y, 1, keepdims=True)


ROWS, WEIGHTS, VECTOR = (4096, 8192), (8192, 8192), (8192,)


def dense(name: str, after: Function, *shapes: Shape, turned: bool = False) -> None:
    """x @ w + b, or with the transpose of w, and then `after` with any further arguments."""

    @program(name, ROWS, WEIGHTS, VECTOR, *shapes)
    def whole(x: Array, w: Array, b: Array, *more: Array) -> Any:
        return after(x @ (w.T if turned else w) + b, *more)


def scaled(y: Array, mean: Array, variance: Array, g: Array, e: Array) -> Array:
    return (y - mean) / jnp.sqrt(variance + 1e-5) * g + e


def reduced_again_and_again(y: Array) -> Array:
    y = y.sum(1, keepdims=True).max(1, keepdims=True).mean(1, keepdims=True)
    return nn.logsumexp(nn.logsumexp(y, 1, keepdims=True), 1, keepdims=True)


def clamped_log_sum(y: Array) -> Array:
    y = nn.logsumexp(jnp.clip(y * 2 + y * 2, -10, 10), 1, keepdims=True)
    return y * mish(y)


def instance_norm(x: Array, y: Array, g: Array, e: Array) -> Array:
    return (normalise(x[..., None, None], (2, 3))[..., 0, 0] * g + e + y) * y


def least_of_groups(y: Array, g: Array, e: Array, c: Array) -> Array:
    y = normalise(y.reshape(4096, 512, 16), -1).reshape(y.shape) * g + e
    return y.min(1, keepdims=True)[None, None] + c


def centred_maximum(y: Array) -> Array:
    y = y.max(1, keepdims=True)
    return nn.gelu(y - y.mean(1, keepdims=True))


dense("19k_Matmul_Subtract_Multiply_ReLU", lambda y: nn.relu((y - 2) * 1.5))
dense("20k_Gemm_Multiply_LeakyReLU", lambda y: nn.leaky_relu(y * 2, 0.1))
dense("23k_Matmul_Sum_Max_AvgPool_LogSumExp_LogSumExp", reduced_again_and_again, turned=True)
dense("24k_Matmul_Scale_ResidualAdd_Clamp_LogSumExp_Mish", clamped_log_sum, turned=True)
dense(
    "26k_BMM_InstanceNorm_Sum_ResidualAdd_Multiply",
    instance_norm,
    *[ROWS, VECTOR, VECTOR],
    turned=True,
)
dense("35k_Gemm_Scaling_Hardtanh_GELU", lambda y: nn.gelu(jnp.clip(y * 0.5, -2, 2)))
dense("36k_Matmul_Sigmoid_Sum", lambda y: nn.sigmoid(y).sum(1, keepdims=True))
dense("37k_Matmul_Swish_Scaling", lambda y: nn.silu(y) * 2)
dense("38k_Matmul_Dropout_Softmax", nn.softmax, turned=True)
dense(
    "40k_Gemm_GroupNorm_Min_BiasAdd",
    least_of_groups,
    *[VECTOR, VECTOR, (1, 8192, 1, 1)],
    turned=True,
)
dense("42k_Gemm_Max_Subtract_GELU", centred_maximum)
dense(
    "43k_Gemm_BatchNorm_Scaling_Softmax",
    lambda y, m, v, g, e, s: nn.softmax(scaled(y, m, v, g, e) * s),
    *[VECTOR] * 4,
    (1,),
)
dense("44k_Matmul_Divide_GELU", lambda y: nn.gelu(y / 10))
dense(
    "47k_Matmul_Add_Swish_Tanh_GELU_Hardtanh",
    lambda y, c: jnp.clip(nn.gelu(jnp.tanh(nn.silu(y + c))), -1, 1),
    VECTOR,
)
dense(
    "48k_Matmul_BatchNorm_BiasAdd_Divide_Swish",
    lambda y, m, v, g, e, c: nn.silu((scaled(y, m, v, g, e) + c) / 1.0),
    *[VECTOR] * 4,
    (1,),
)


@program("21k_Gemm_Divide_Sum_Scaling", ROWS, WEIGHTS)
def summed_product(x: Array, w: Array) -> Array:
    return (jnp.matmul(x, w.T, precision=lax.Precision.HIGHEST) / 2).sum(1, keepdims=True) * 1.5


@program("30k_Matmul_Scaling_ResidualAdd", (16384, 4096), (4096, 4096), (4096,))
def product_with_residual(x: Array, w: Array, b: Array) -> Array:
    y = x @ w + b
    return 0.5 * y + y


@program("31k_Gemm_BatchNorm_GELU_ReLU", (16384, 8192), WEIGHTS, *[VECTOR] * 3)
def product_with_batch_norm(x: Array, w: Array, b: Array, g: Array, e: Array) -> Array:
    return nn.relu(nn.gelu(normalise(x @ w.T + b, 0) * g + e))


# The widths of VGG-11's convolutions, in the blocks that each end with a pooling.
VGG_BLOCKS = [[64], [128], [256, 256], [512, 512], [512, 512]]
VGG_WIDTHS = [width for block in VGG_BLOCKS for width in block]
Layers = Sequence[Sequence[Array]]


def vgg11(convolutions: Layers, head: Layers, x: Array, *, trains: bool) -> Array:
    """Batch normalisation takes its statistics from the batch in training."""
    layers = iter(convolutions)
    for block in VGG_BLOCKS:
        for _, (w, b, mean, variance, g, e) in zip(block, layers, strict=False):
            numbers = ("NHWC", "HWIO", "NHWC")
            x = lax.conv_general_dilated(x, w, (1, 1), "SAME", dimension_numbers=numbers) + b
            x = normalise(x, (0, 1, 2)) * g + e if trains else scaled(x, mean, variance, g, e)
            x = nn.relu(x)
        x = lax.reduce_window(x, -jnp.inf, lax.max, (1, 2, 2, 1), (1, 2, 2, 1), "VALID")
    x = x.reshape(x.shape[0], -1)
    for w, b in head[:-1]:
        x = nn.relu(x @ w + b)
    return x @ head[-1][0] + head[-1][1]


def vgg11_gradient(convolutions: Layers, head: Layers, x: Array) -> Any:
    def loss(*weights: Layers) -> Array:
        return (vgg11(weights[0], weights[1], x, trains=True) ** 2).sum()

    return jax.grad(loss, (0, 1))(convolutions, head)


VGG_ARGUMENTS = [
    [
        [float32(3, 3, before, width), *[float32(width)] * 5]
        for before, width in zip([3, *VGG_WIDTHS], VGG_WIDTHS, strict=False)
    ],
    [[float32(k, n), float32(n)] for k, n in [(25088, 4096), (4096, 4096), (4096, 1000)]],
    float32(4, 224, 224, 3),
]
PROGRAMS["vgg11_bn_inference"] = Program(lambda *given: vgg11(*given, trains=False), VGG_ARGUMENTS)
PROGRAMS["vgg11_bn_gradient"] = Program(vgg11_gradient, VGG_ARGUMENTS)
