"""Set language models on the simulated chip beside PyTorch: ./dev compare llm"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
from chat import PROGRAM, generate, model_folder
from compare_configs import compare_configs
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer

TEXT = "A systolic array is a network of simple processors that"
# Adam's first step is a gradient's sign, which rounding decides for one near zero.
EPSILON = 1e-6
TINY = {
    "vocab_size": 128,
    "hidden_size": 64,
    "intermediate_size": 96,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "initializer_range": 0.1,
}
SLOWED = {
    "rope_type": "llama3",
    "factor": 8.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 32,
    "rope_theta": 500.0,
}
FAMILIES: dict[str, dict[str, Any]] = {
    "llama": {"rope_parameters": SLOWED},
    "mistral": {"sliding_window": 9},
    "qwen2": {"tie_word_embeddings": True},
}


def small_model() -> tuple[Path, list[int]]:
    folder = model_folder("HuggingFaceTB/SmolLM2-135M")
    return folder, AutoTokenizer.from_pretrained(folder).encode(TEXT)


def torch_tokens(folder: Path, prompt: list[int], count: int) -> tuple[list[int], float]:
    """Greedy tokens in fp32 on one thread, and the median time of one."""
    torch.set_num_threads(1)
    model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    tokens, seconds, cache, ids = [], [], None, prompt
    with torch.inference_mode():
        for _ in range(count):
            start = time.perf_counter()
            result = model(torch.tensor([ids]), past_key_values=cache, use_cache=True)
            cache, ids = result.past_key_values, [int(result.logits[0, -1].argmax())]
            seconds.append(time.perf_counter() - start)
            tokens += ids
    return tokens, float(np.median(seconds[1:]))


def compare_tokens() -> bool:
    folder, prompt = small_model()
    expected, _ = torch_tokens(folder, prompt, 32)
    agrees = True
    for options in [], ["--parallel", "tensor=3"]:
        tokens, _ = generate(folder, prompt, 32, "--precision", "fp32", *options)
        same = sum(ours == theirs for ours, theirs in zip(tokens, expected, strict=True))
        print(f"SmolLM2-135M {' '.join(options)}: {same} of 32 tokens are PyTorch's")
        agrees = agrees and same == 32
    return agrees


def torch_step(family: str, folder: Path) -> dict[str, Any]:
    """Saves a tiny model and a job, and gives what one step should leave."""
    torch.manual_seed(0)
    model = AutoModelForCausalLM.from_config(
        AutoConfig.for_model(family, **TINY, **FAMILIES[family])
    )
    for parameter in model.parameters():
        parameter.data += 0.1 * torch.randn_like(parameter)
    model.save_pretrained(folder / "model")
    ids = torch.randint(128, (4, 40))
    np.save(folder / "prompt.npy", ids.numpy())
    job = {
        "kind": "llm",
        "model": "model",
        "phase": "train",
        "prompt": "prompt.npy",
        "optimizer": {"epsilon": EPSILON},
    }
    (folder / "job.yaml").write_text(json.dumps(job))
    loss = model(ids, labels=ids).loss
    loss.backward()
    torch.optim.AdamW(model.parameters(), eps=EPSILON).step()
    expected = {"loss": loss}
    for name, parameter in model.named_parameters():
        expected |= {name: parameter, f"{name}.grad": parameter.grad}
    return {name: value.detach().numpy() for name, value in expected.items()}


def compare_training(family: str) -> bool:
    agrees = True
    with tempfile.TemporaryDirectory() as folder:
        expected = torch_step(family, Path(folder))
        for options in [], ["--parallel", "fsdp=4"]:
            command = [str(PROGRAM), "run", f"{folder}/job.yaml", "--outputs", folder, *options]
            command += (
                "--precision fp32 --dump-tensor gradients --dump-tensor weights --json -".split()
            )
            outputs = json.loads(subprocess.check_output(command))["outputs"]
            found = {output["name"]: np.load(output["file"]) for output in outputs}
            error, name = max(
                (np.linalg.norm(found[name] - value) / np.linalg.norm(value), name)
                for name, value in expected.items()
            )
            print(
                f"tiny {family} {' '.join(options)}: at worst {error:.1e} from PyTorch, in {name}"
            )
            agrees = agrees and bool(error <= 1e-4)
    return agrees


if __name__ == "__main__":
    sys.exit(
        0 if all([compare_configs(), *map(compare_training, FAMILIES), compare_tokens()]) else 1
    )
