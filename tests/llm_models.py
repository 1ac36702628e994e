"""Tiny Hugging Face folders, and the same models in NumPy."""

import json

import numpy as np
from harness import normal

TINY = {
    "model_type": "llama",
    "vocab_size": 96,
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "rms_norm_eps": 1e-5,
}


def head_size(config):
    return config.get("head_dim", config["hidden_size"] // config["num_attention_heads"])


def random_weights(config):
    hidden, wide = config["hidden_size"], config["intermediate_size"]
    queries, keys = (
        head_size(config) * config[f"num_{kind}_heads"] for kind in ("attention", "key_value")
    )
    shapes = {
        "model.embed_tokens.weight": (config["vocab_size"], hidden),
        "model.norm.weight": (hidden,),
    }
    if not config.get("tie_word_embeddings"):
        shapes["lm_head.weight"] = config["vocab_size"], hidden
    matrices = {
        "self_attn.q": (queries, hidden),
        "self_attn.k": (keys, hidden),
        "self_attn.v": (keys, hidden),
        "self_attn.o": (hidden, queries),
        "mlp.gate": (wide, hidden),
        "mlp.up": (wide, hidden),
        "mlp.down": (hidden, wide),
    }
    for layer in range(config["num_hidden_layers"]):
        for name, shape in matrices.items():
            shapes[f"model.layers.{layer}.{name}_proj.weight"] = shape
            if config.get("attention_bias" if "attn" in name else "mlp_bias") or (
                config["model_type"] == "qwen2" and name[-2:] in (".q", ".k", ".v")
            ):
                shapes[f"model.layers.{layer}.{name}_proj.bias"] = shape[:1]
        for name in "input", "post_attention":
            shapes[f"model.layers.{layer}.{name}_layernorm.weight"] = (hidden,)
    return {
        name: np.float32(normal(*shape, seed=seed) * 1.5 * shape[-1] ** -0.5 + ("norm" in name))
        for seed, (name, shape) in enumerate(shapes.items())
    }


def save_safetensors(file, tensors):
    header, data = {"__metadata__": {"format": "pt"}}, b""
    for name, array in tensors.items():
        offsets = [len(data), len(data) + array.nbytes]
        header[name] = {
            "dtype": f"F{8 * array.itemsize}",
            "shape": array.shape,
            "data_offsets": offsets,
        }
        data += array.tobytes()
    text = json.dumps(header).encode()
    file.write_bytes(len(text).to_bytes(8, "little") + text + data)


def save_model(tvp, has_weights=True, **changes):
    config, folder = {**TINY, **changes}, tvp.folder / "model"
    folder.mkdir(exist_ok=True)
    (folder / "config.json").write_text(json.dumps(config))
    weights = random_weights(config) if has_weights else {}
    if has_weights:
        save_safetensors(folder / "model.safetensors", weights)
    return config, weights


def prompt_of(batch, length):
    return np.random.default_rng([batch, length]).integers(0, TINY["vocab_size"], (batch, length))


def llm_job(tvp, prompt, **fields):
    if isinstance(prompt, np.ndarray):
        np.save(tvp.folder / "prompt.npy", prompt)
        prompt = "prompt.npy"
    job = {"kind": "llm", "model": "model/", "prompt": prompt, **fields}
    (tvp.folder / "job.yaml").write_text(json.dumps(job, indent=1))
    return "job.yaml"


def named_outputs(result):
    return {
        entry["name"]: value
        for entry, value in zip(result.report["outputs"], result.outputs, strict=True)
    }


def plain_frequencies(config):
    size = head_size(config)
    return config.get("rope_theta", 1e4) ** (-np.arange(0, size, 2) / size)


def logits_of(config, weights, ids, windows=None, frequencies=None, magnitude=1):
    """With no cache, in the weights' type, which may be complex."""
    (batch, length), size = ids.shape, head_size(config)
    places = np.arange(length)
    angles = places[:, None] * (plain_frequencies(config) if frequencies is None else frequencies)
    ago = places[:, None] - places
    windows = windows or [config.get("sliding_window")] * config["num_hidden_layers"]

    def norm(x, name):
        return (
            x
            / np.sqrt((x * x).mean(-1, keepdims=True) + config["rms_norm_eps"])
            * weights[name + ".weight"]
        )

    def linear(x, name):
        return x @ weights[name + "_proj.weight"].T + weights.get(name + "_proj.bias", 0)

    def heads(x):
        x = x.reshape(batch, length, -1, size).swapaxes(1, 2)
        return x.repeat(config["num_attention_heads"] // x.shape[1], 1)

    def rotated(x):
        a, b = np.split(x, 2, -1)
        return magnitude * np.concatenate(
            [a * np.cos(angles) - b * np.sin(angles), b * np.cos(angles) + a * np.sin(angles)], -1
        )

    x = weights["model.embed_tokens.weight"][ids]
    for number, window in enumerate(windows):
        layer, is_seen = f"model.layers.{number}.", (ago >= 0) & (ago < (window or length))
        q, k, v = (
            heads(linear(norm(x, layer + "input_layernorm"), f"{layer}self_attn.{it}"))
            for it in "qkv"
        )
        powers = np.exp(rotated(q) @ rotated(k).swapaxes(2, 3) / size**0.5) * is_seen
        mixed = (
            (powers / powers.sum(-1, keepdims=True) @ v).swapaxes(1, 2).reshape(batch, length, -1)
        )
        x = x + linear(mixed, layer + "self_attn.o")
        gate, up = (
            linear(norm(x, layer + "post_attention_layernorm"), f"{layer}mlp.{it}")
            for it in ("gate", "up")
        )
        x = x + linear(gate / (1 + np.exp(-gate)) * up, layer + "mlp.down")
    return (
        norm(x, "model.norm")
        @ weights.get("lm_head.weight", weights["model.embed_tokens.weight"]).T
    )


def loss_of(config, weights, ids, **how):
    logits = logits_of(config, weights, ids, **how)[:, :-1]
    chosen = np.take_along_axis(logits, ids[:, 1:, None], 2)[..., 0]
    return (np.log(np.exp(logits).sum(-1)) - chosen).mean()


def slope_along(config, weights, ids, directions, **how):
    """The loss's exact derivative, from a step in the imaginary direction."""
    moved = {
        name: np.complex128(value) + 1e-20j * np.float64(directions.get(name, 0))
        for name, value in weights.items()
    }
    return loss_of(config, moved, ids, **how).imag * 1e20
