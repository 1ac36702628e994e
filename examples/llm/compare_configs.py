"""Set each field of a Hugging Face config beside transformers, in tiny models."""

import json
import subprocess
import tempfile
from copy import deepcopy
from pathlib import Path
from typing import Any

import numpy as np
import torch
from chat import PROGRAM
from transformers import AutoConfig, AutoModelForCausalLM

Fields = dict[str, Any]

NEW_TOKENS = 8
SIZES = {"vocab_size": 40, "hidden_size": 64, "intermediate_size": 48, "num_hidden_layers": 3}
HEADS = {"num_attention_heads": 4, "num_key_value_heads": 2, "head_dim": 16}
FIRST_CONTEXT = "original_max_position_embeddings"
LLAMA3 = {"rope_type": "llama3", "factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0}
YARN = {"type": "yarn", "factor": 4.0, FIRST_CONTEXT: 256}
WINDOW = {"use_sliding_window": True, "sliding_window": 5}
LAYERS = ["sliding_attention", "full_attention", "sliding_attention"]

# A value of ... leaves the field out.
CHANGES: list[tuple[str, Fields]] = [
    ("llama", {"attention_bias": True, "mlp_bias": True, "head_dim": 6, "rms_norm_eps": 0.1}),
    ("llama", {"num_key_value_heads": ..., "head_dim": ..., "vocab_size": ...}),
    ("llama", {"tie_word_embeddings": True, "rope_theta": 30.0, "attention_dropout": 0.5}),
    ("llama", {"rope_scaling": {"type": "linear", "factor": 3.0}, "rope_theta": 30.0}),
    ("llama", {"rope_parameters": {"rope_theta": 30.0}, "rope_theta": 900.0}),
    ("llama", {"rope_scaling": LLAMA3}),
    ("llama", {"rope_scaling": LLAMA3, "max_position_embeddings": 32}),
    ("llama", {"rope_scaling": {**LLAMA3, FIRST_CONTEXT: 512}, FIRST_CONTEXT: 32}),
    ("llama", {"repetition_penalty": 1.5}),
    ("llama", {"repetition_penalty": 0.7}),
    ("mistral", {"num_attention_heads": 16, "num_key_value_heads": ..., "intermediate_size": ...}),
    ("mistral", {"sliding_window": 5, "attention_bias": True}),
    ("mistral", {"sliding_window": 5, "layer_types": LAYERS}),
    ("ministral", {"sliding_window": 5}),
    ("qwen2", {"num_attention_heads": 64, "num_key_value_heads": ..., "head_dim": 2}),
    ("qwen2", {"sliding_window": 5, "max_window_layers": 0}),
    ("qwen2", WINDOW),
    ("qwen2", {**WINDOW, "max_window_layers": 1}),
    ("qwen2", {**WINDOW, "max_window_layers": 0, "layer_types": LAYERS}),
    ("qwen2", {"rope_scaling": YARN}),
    ("qwen2", {"rope_scaling": {"type": "yarn", "factor": 4.0}}),
    ("qwen2", {"rope_scaling": {**YARN, "factor": None}, FIRST_CONTEXT: 64}),
    ("qwen2", {"rope_scaling": {**YARN, "truncate": False, "beta_fast": 8, "beta_slow": 2}}),
    ("qwen2", {"rope_scaling": {**YARN, "mscale": 2.0, "mscale_all_dim": 0.5}}),
    ("qwen2", {"rope_scaling": {**YARN, "attention_factor": 0.8}}),
]


def save_random_model(folder: Path, config: Fields) -> None:
    """Its config.json holds only the given fields, so both sides use their own defaults."""
    torch.manual_seed(0)
    model = AutoModelForCausalLM.from_config(AutoConfig.for_model(**deepcopy(config)))
    for parameter in model.parameters():
        parameter.data += torch.randn_like(parameter) / parameter.shape[-1] ** 0.5
    model.save_pretrained(folder)
    (folder / "generation_config.json").unlink()
    (folder / "config.json").write_text(json.dumps(config))


def compare_config(family: str, changes: Fields) -> bool:
    fields = {"model_type": family, **SIZES, **HEADS, "eos_token_id": None, **changes}
    prompt = np.random.default_rng(0).integers(0, 40, (2, 20))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        save_random_model(folder, {key: it for key, it in fields.items() if it is not ...})
        theirs = AutoModelForCausalLM.from_pretrained(folder).generate(
            torch.from_numpy(prompt),
            max_new_tokens=NEW_TOKENS,
            output_logits=True,
            return_dict_in_generate=True,
        )
        np.save(folder / "prompt.npy", prompt)
        job = {"kind": "llm", "model": ".", "prompt": "prompt.npy", "generate": NEW_TOKENS}
        (folder / "job.yaml").write_text(json.dumps(job))
        command = [str(PROGRAM), *"run job.yaml --outputs out --precision fp32".split()]
        subprocess.check_output([*command, "--dump-tensor", "logits"], cwd=folder)
        tokens, logits = (np.load(folder / f"out/{it}.npy") for it in ("tokens", "logits"))
    error = np.abs(logits - torch.stack(theirs.logits, 1).numpy()).max()
    is_same = bool((tokens == theirs.sequences[:, -NEW_TOKENS:].numpy()).all())
    print(f"{family} {changes}: {'same' if is_same else 'OTHER'} tokens, logits within {error:.0e}")
    return is_same and bool(error <= 1e-4)


def compare_configs() -> bool:
    results = [compare_config(family, changes) for family, changes in CHANGES]
    return all(results)
