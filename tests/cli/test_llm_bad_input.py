"""What a language model's job refuses."""

import re

import numpy as np
import pytest
from llm_models import llm_job, prompt_of, save_model, save_safetensors


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"model_type": "mixtral", "num_local_experts": 8}, "mixture of experts"),
        ({"model_type": "gpt2"}, "model_type 'gpt2'"),
        ({"hidden_act": "gelu"}, "hidden_act"),
        ({"rope_scaling": {"rope_type": "yarn"}}, "yarn"),
        ({"hidden_size": None}, "'hidden_size' is missing"),
        ({"hidden_size": "32"}, "positive number"),
        ({"num_hidden_layers": 10**9}, "at most 512"),
        ({"num_key_value_heads": 3}, "do not divide"),
    ],
)
def test_a_bad_config(tvp, changes, cause):
    save_model(tvp, False, **changes)
    message = tvp.refusal("run", llm_job(tvp, {"length": 4}))
    assert "config.json" in message
    assert cause in message


@pytest.mark.parametrize("kept", [0, 5, 100, -1])
def test_a_truncated_checkpoint(tvp, kept):
    save_model(tvp)
    file = tvp.folder / "model/model.safetensors"
    file.write_bytes(file.read_bytes()[:kept])
    assert "model.safetensors: it is truncated" in tvp.refusal("run", llm_job(tvp, {"length": 4}))


def test_a_checkpoint_that_does_not_match(tvp):
    _, weights = save_model(tvp)
    job, file = llm_job(tvp, {"length": 4}), tvp.folder / "model/model.safetensors"
    save_safetensors(file, {**weights, "model.norm.weight": np.ones(5, np.float32)})
    assert "'model.norm.weight' has shape [5]" in tvp.refusal("run", job)
    del weights["lm_head.weight"]
    save_safetensors(file, weights)
    assert "'lm_head.weight'" in tvp.refusal("run", job)
    file.rename(tvp.folder / "model/model.safetensors.index.json")
    assert "files that it lists are missing" in tvp.refusal("run", job)


@pytest.mark.parametrize(
    ("prompt", "fields", "options", "cause"),
    [
        (np.array([[1, 96]]), {}, [], "id 96 at [0, 1]"),
        (np.zeros((1, 0), int), {}, [], "shape"),
        (np.array([[0.5]]), {}, [], "0.5"),
        ({"length": 1}, {"phase": "train"}, [], "at least 2"),
        ({"length": 4}, {"generate": 0}, [], "generate"),
        ({"length": 4}, {"phase": "tune"}, [], "serve, train"),
        ({"length": 4}, {"weights": "int4"}, [], "int8, fp8"),
        ({"length": 4}, {"model": "no\\where"}, [], "no/where/config.json"),
        (
            prompt_of(1, 4),
            {},
            ["--parallel", "tensor=4"],
            "2 key-value heads, which do not divide by tensor=4",
        ),
        (prompt_of(3, 4), {}, ["--parallel", "data=2"], "batch of 3"),
        (prompt_of(1, 4), {}, ["--slice", "2x2x2"], "with --parallel data=4,tensor=2"),
        ([1, 2, 3], {}, [], "path of a .npy file"),
        ({"length": 4}, {"weights": "int8"}, ["--precision=fp8"], "does not go with"),
        (prompt_of(1, 4), {}, ["-p", "gpu-v100"], "GPU"),
    ],
)
def test_a_bad_job(tvp, prompt, fields, options, cause):
    save_model(tvp)
    assert cause in tvp.refusal("run", llm_job(tvp, prompt, **fields), *options)


@pytest.mark.parametrize("phase", ["serve", "train"])
def test_a_job_that_does_not_fit_names_a_slice_that_does(tvp, phase):
    save_model(
        tvp,
        False,
        hidden_size=1024,
        intermediate_size=4096,
        num_attention_heads=8,
        num_key_value_heads=8,
    )
    arguments = (
        "run",
        llm_job(tvp, {"batch": 16, "length": 8}, phase=phase),
        "--timing-only",
        "--set",
        "hbm.stacks=1",
    )
    arguments += "--set", f"hbm.stack_size={32 if phase == 'serve' else 128}MiB"
    message = tvp.refusal(*arguments)
    needed, available, split = re.search(
        r"needs (\d+) bytes.*? has (\d+) .*--parallel ([\w=,]+)", message
    ).groups()
    assert (
        tvp.json(*arguments, "--parallel", split)["llm"]["peak_hbm_bytes"]
        <= int(available)
        < int(needed)
    )
