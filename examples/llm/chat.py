"""Ask a pretrained model on a simulated TPU, and print its answer beside the chip's speed.

Usage: ./dev chat "What is a systolic array?" [options of tensorvp run]
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from huggingface_hub import snapshot_download
from transformers import AutoTokenizer

PROGRAM = Path(__file__).parents[2] / "build/bin/tensorvp"


def model_folder(name: str) -> Path:
    if Path(name).is_dir():
        return Path(name).absolute()
    return Path(snapshot_download(name, allow_patterns=["*.json", "*.safetensors", "*.txt"]))


def generate(model: Path, prompt: list[int], count: int, *options: str) -> tuple[list[int], Any]:
    """The new tokens, and the run's report."""
    with tempfile.TemporaryDirectory() as folder:
        np.save(f"{folder}/prompt.npy", [prompt])
        job = {"kind": "llm", "model": str(model), "prompt": "prompt.npy", "generate": count}
        Path(folder, "job.yaml").write_text(json.dumps(job))
        command = [str(PROGRAM), "run", f"{folder}/job.yaml", "--outputs", folder, "--json", "-"]
        done = subprocess.run([*command, *options], stdout=subprocess.PIPE)
        if done.returncode != 0:
            raise SystemExit(done.returncode)
        return np.load(f"{folder}/tokens.npy")[0].tolist(), json.loads(done.stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("prompt")
    parser.add_argument(
        "--model", default="HuggingFaceTB/SmolLM2-135M-Instruct", help="a name or a folder"
    )
    parser.add_argument("--tokens", type=int, default=48)
    args, options = parser.parse_known_args()
    model = model_folder(args.model)
    tokenizer = AutoTokenizer.from_pretrained(model)
    text = args.prompt
    if tokenizer.chat_template:
        text = tokenizer.apply_chat_template(
            [{"role": "user", "content": text}], add_generation_prompt=True, tokenize=False
        )
    prompt = tokenizer.encode(text, add_special_tokens=not tokenizer.chat_template)
    tokens, report = generate(model, prompt, args.tokens, *options)
    end = tokens.index(tokenizer.eos_token_id) if tokenizer.eos_token_id in tokens else None
    llm = report["llm"]
    print(tokenizer.decode(tokens[:end]), end="\n\n")
    print(
        f"{report['platform']}: first token after {1e3 * llm['first_token_seconds']:.2f} ms, "
        f"{llm['tokens_per_second']:.0f} tokens a second, {llm['tokens_per_joule']:.1f} a joule; "
        f"simulated in {report['host']['simulate_seconds']:.1f} s"
    )


if __name__ == "__main__":
    main()
