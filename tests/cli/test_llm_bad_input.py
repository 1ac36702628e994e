"""What a language model's job refuses."""

import re

import numpy as np
import pytest
from harness import ROOT
from llm_models import llm_job, prompt_of, save_model, save_safetensors


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"model_type": "mixtral", "num_local_experts": 8}, "mixture of experts"),
        ({"model_type": "gpt2"}, "model_type 'gpt2'"),
        ({"hidden_act": "gelu"}, "hidden_act"),
        ({"rope_scaling": {"rope_type": "longrope"}}, "longrope"),
        ({"rope_scaling": {"rope_type": "yarn"}}, "'factor' is missing"),
        ({"rope_parameters": {"full_attention": {"rope_theta": 5}}}, "each type of layer"),
        ({"is_causal": False}, "is_causal"),
        ({"is_causal": None}, "is_causal"),
        ({"is_encoder_decoder": True}, "is_encoder_decoder"),
        ({"per_layer_config": {"1": {"rms_norm_eps": 1}}}, "per_layer_config"),
        ({"configuration_files": ["config.4.0.0.json"]}, "configuration_files"),
        ({"quantization_config": {"quant_method": "gptq"}}, "quantization_config"),
        ({"model_type": None, "architectures": ["GemmaForCausalLM"]}, "architectures"),
        ({"layer_types": ["full_attention"]}, "each of the 2 layers"),
        ({"layer_types": ["full_attention", "chunked_attention"]}, "entry 1 of 'layer_types'"),
        ({"model_type": "qwen2", "layer_types": ["sliding_attention"] * 2}, "use_sliding_window"),
        ({"rms_norm_eps": 1e-60}, "float32 cannot hold"),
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
        ({"length": 4}, {"steps": 3}, [], "add 'phase: train'"),
        ({"length": 4}, {"phase": "train", "weights": "int8"}, [], "int8 is for serving"),
        ({"length": 4}, {"phase": "train", "optimizer": [1]}, [], "write it as"),
        ({"length": 4}, {"phase": "train", "optimizer": {"epsilon": 1e-60}}, [], "cannot hold"),
        (prompt_of(2, 4), {"fsdp": False}, ["--parallel", "fsdp=2"], "'fsdp: false'"),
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


def test_an_infinite_weight_is_not_quantised(tvp):
    _, weights = save_model(tvp)
    weights["lm_head.weight"][3, 1] = np.inf
    save_safetensors(tvp.folder / "model/model.safetensors", weights)
    job = llm_job(tvp, {"length": 4}, weights="int8")
    assert "lm_head.weight: row 3 has an infinity" in tvp.refusal("run", job)


def test_a_sweep_does_not_vary_a_field_of_the_other_phase(tvp):
    save_model(tvp, False)
    job = llm_job(tvp, {"length": 4}, generate=1, steps=1, weights="int8")
    done = tvp.call("sweep", job, "--vary=steps=1,2")
    assert "no effect in phase serve" in done.stdout + done.stderr
    points = tvp.json("sweep", job, "--vary=phase=serve,train")["points"]
    assert [point["llm"]["phase"] for point in points] == ["serve", "train"]


@pytest.mark.parametrize("phase", ["serve", "train"])
def test_a_job_that_is_far_too_large_is_refused_from_its_sizes(tvp, phase):
    """The prompt's values are not even looked at: its first id is a bad one."""
    model = str(ROOT / "examples/llm/llama-3.1-70b")
    job = llm_job(tvp, np.full((1, 2**20), -1, np.int8), model=model, phase=phase)
    assert "bytes of HBM or more" in tvp.refusal("run", job, "--timing-only")


@pytest.mark.parametrize("seed", range(8))
def test_a_job_that_just_fits_is_not_refused_from_its_sizes(tvp, seed):
    random = np.random.default_rng(seed)

    def pick(*choices):
        return choices[random.integers(len(choices))]

    sizes = {"intermediate_size": pick(16, 1024), "vocab_size": pick(97, 4096)}
    save_model(tvp, False, **sizes, head_dim=pick(8, 128), hidden_size=pick(32, 512))
    phases = [{"weights": "int8"}, {}, {"phase": "train"}, {"phase": "train", "recompute": True}]
    job = llm_job(tvp, {"batch": 2, "length": pick(2, 200, 200)}, **phases[seed % 4])
    arguments = [
        *("run", job, "--timing-only", "--set=vmem.size=256KiB", "--set=cmem.size=0"),
        f"--set=compiler.tiled_attention={pick('true', 'true', 'false')}",
        f"--precision={pick('bf16', 'fp32')}" if seed % 4 else "--seed=2",
        *pick([], ["--parallel=tensor=2"], ["--parallel=fsdp=2"]),
    ]
    needed = tvp.json(*arguments)["llm"]["peak_hbm_bytes"]
    assert tvp.json(
        *arguments, "--set=hbm.stacks=1", f"--set=hbm.stack_size={needed // 4096 * 4 + 4}KiB"
    )
