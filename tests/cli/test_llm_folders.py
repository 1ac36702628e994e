"""What a Hugging Face folder's files and fields mean.

The expected windows, defaults and frequencies are those of transformers 5.27, which
`./dev compare llm` runs beside the same fields.
"""

import json

import numpy as np
import pytest
from harness import normal, relative_error, settings
from llm_models import (
    TINY,
    llm_job,
    logits_of,
    named_outputs,
    plain_frequencies,
    prompt_of,
    save_model,
    save_safetensors,
    slope_along,
)

PROMPT = prompt_of(2, 14)
FP32 = "--precision=fp32"
FULL, SLIDING = "full_attention", "sliding_attention"


def serve(tvp, *options, prompt=PROMPT, generate=3, **fields):
    job = llm_job(tvp, prompt, generate=generate, **fields)
    return tvp.run(job, {}, FP32, "--dump-tensor=logits", *options).outputs


def assert_serves(tvp, model, *options, **how):
    tokens, logits = serve(tvp, *options)
    expected = logits_of(*model, np.concatenate([PROMPT, tokens[:, :-1]], 1), **how)
    assert relative_error(logits, expected[:, -3:]) < 1e-5


def refusal(tvp, prompt=PROMPT, **fields):
    return tvp.refusal("run", llm_job(tvp, prompt, **fields))


def write_json(tvp, name, contents):
    (tvp.folder / "model" / name).write_text(json.dumps(contents))


QWEN = {"model_type": "qwen2", "use_sliding_window": True, "sliding_window": 4}
MISTRAL = {"model_type": "mistral", "sliding_window": 4}


@pytest.mark.parametrize("options", [[], settings(compiler__tiled_attention="false")])
@pytest.mark.parametrize(
    ("fields", "windows"),
    [
        ({**MISTRAL, "layer_types": [FULL, SLIDING]}, [None, 4]),
        ({**MISTRAL, "model_type": "ministral"}, [4, 4]),
        (QWEN, [None, None]),
        ({**QWEN, "max_window_layers": 1}, [None, 4]),
        ({**QWEN, "max_window_layers": 0, "use_sliding_window": False}, [None, None]),
        ({**QWEN, "max_window_layers": 2, "layer_types": [SLIDING, FULL]}, [4, None]),
    ],
)
def test_each_layers_window(tvp, fields, windows, options):
    assert_serves(tvp, save_model(tvp, **fields), *options, windows=windows)


def test_training_with_a_window_in_one_layer(tvp):
    config, weights = save_model(tvp, **MISTRAL, layer_types=[SLIDING, FULL])
    job = llm_job(tvp, PROMPT, phase="train")
    found = named_outputs(tvp.run(job, {}, FP32, "--dump-tensor=gradients"))
    gradients = {name: found[name + ".grad"] for name in weights}
    assert slope_along(config, weights, PROMPT, gradients, windows=[4, None]) == pytest.approx(
        sum((gradient**2).sum() for gradient in gradients.values()), rel=1e-4
    )


@pytest.mark.parametrize("field", ["sliding_window", "attention_chunk_size"])
def test_a_limit_that_only_transformers_cache_has(tvp, field):
    assert_serves(tvp, save_model(tvp, **{field: 16}), windows=[None, None])
    assert f"'{field}' is 16" in refusal(tvp, generate=4)


FIRST_CONTEXT = "original_max_position_embeddings"
LLAMA3 = {"rope_type": "llama3", "factor": 8, "low_freq_factor": 1, "high_freq_factor": 4}
YARN = {"type": "yarn", "factor": 4, FIRST_CONTEXT: 1000}


# The four pairs have waves of 6.3, 63, 628 and 6,283 tokens. `kept` is how much of each frequency
# stays as it is, while the rest is divided by the factor.
@pytest.mark.parametrize(
    ("fields", "kept", "magnitude"),
    [
        ({"rope_scaling": {"type": "linear", "factor": 2}}, [0, 0, 0, 0], 1),
        ({"rope_scaling": LLAMA3}, [1, 1, (204.8 / 20 / np.pi - 1) / 3, 0], 1),
        ({"rope_scaling": LLAMA3, "max_position_embeddings": 32}, [1, 0, 0, 0], 1),
        ({"rope_scaling": {**LLAMA3, FIRST_CONTEXT: 512}, FIRST_CONTEXT: 32}, [1, 0, 0, 0], 1),
        ({"rope_scaling": YARN}, [1, 2 / 3, 1 / 3, 0], 1 + 0.1 * np.log(4)),
        ({"rope_scaling": {**YARN, "beta_slow": 2, "attention_factor": 0.8}}, [1, 0.5, 0, 0], 0.8),
    ],
)
def test_scaling_of_the_rotary_embedding(tvp, fields, kept, magnitude):
    kept, factor = np.array(kept), fields["rope_scaling"]["factor"]
    frequencies = plain_frequencies(TINY) * (kept + (1 - kept) / factor)
    assert_serves(tvp, save_model(tvp, **fields), frequencies=frequencies, magnitude=magnitude)


# Those of Llama 2 7B and Mistral 7B are published.
@pytest.mark.parametrize(
    ("family", "parameters"),
    [("llama", 6_738_415_616), ("mistral", 7_241_732_096), ("qwen2", 12_049_846_272)],
)
def test_each_familys_default_sizes(tvp, family, parameters):
    save_model(tvp, False)
    write_json(tvp, "config.json", {"model_type": family})
    assert tvp.time(llm_job(tvp, {"length": 1})).report["llm"]["parameters"] == parameters


def test_dropout_is_refused_in_training_only(tvp):
    assert_serves(tvp, save_model(tvp, attention_dropout=0.1))
    assert "attention_dropout" in refusal(tvp, phase="train")


def test_gradient_checkpointing_is_the_default_of_recompute(tvp):
    def cycles(checkpoints, **fields):
        save_model(tvp, False, gradient_checkpointing=checkpoints)
        return tvp.time(llm_job(tvp, PROMPT, phase="train", **fields)).cycles

    assert cycles(True) == cycles(False, recompute=True) > cycles(True, recompute=False)


def other_weights(weights):
    return {name: normal(*value.shape) for name, value in weights.items()}


def test_the_config_or_the_index_says_which_files_count(tvp):
    config, weights = save_model(tvp, transformers_weights="tuned.safetensors")
    folder = tvp.folder / "model"
    (folder / "model.safetensors").rename(folder / "tuned.safetensors")
    save_safetensors(folder / "model.safetensors", other_weights(weights))
    assert_serves(tvp, (config, weights))

    index = {"weight_map": dict.fromkeys(weights, "tuned.safetensors")}
    write_json(tvp, "tuned.safetensors.index.json", index)
    write_json(tvp, "config.json", {**TINY, "transformers_weights": "tuned.safetensors.index.json"})
    assert_serves(tvp, (config, weights))

    write_json(tvp, "config.json", TINY)
    write_json(tvp, "model.safetensors.index.json", index)
    (folder / "model.safetensors").rename(folder / "model-00001-of-00001.safetensors")
    assert_serves(tvp, (config, weights))

    (folder / "tuned.safetensors").unlink()
    assert "tuned.safetensors: No such file" in refusal(tvp)
    write_json(tvp, "config.json", {**TINY, "transformers_weights": "../other.safetensors"})
    assert "not a file inside the model's folder" in refusal(tvp)


def test_a_config_of_another_name_has_its_folders_weights(tvp):
    save_model(tvp)
    write_json(tvp, "same.json", TINY)
    assert (serve(tvp, model="model/same.json")[1] == serve(tvp)[1]).all()


@pytest.mark.parametrize("stored", ["head", "both", "both in two types"])
def test_a_tied_model_has_one_table(tvp, stored):
    config, weights = save_model(tvp, tie_word_embeddings=True)
    table = weights["model.embed_tokens.weight"]
    table[:] = np.float16(table)
    saved = {**weights, "lm_head.weight": np.float16(table) if "types" in stored else table}
    if stored == "head":
        del saved["model.embed_tokens.weight"]
    save_safetensors(tvp.folder / "model/model.safetensors", saved)
    assert_serves(tvp, (config, weights))
    parameters = tvp.time("job.yaml").report["llm"]["parameters"]
    assert parameters == sum(value.size for value in weights.values())


@pytest.mark.parametrize(
    "name",
    [
        "model.layers.2.input_layernorm.weight",
        "model.layers.0.self_attn.o_proj.bias",
        "model.layers.0.self_attn.q_norm.weight",
        "model.layers.1.mlp.up_proj.weight_scale",
        "model.norm.bias",
        "lm_head.bias",
    ],
)
def test_a_weight_that_the_config_leaves_unused_is_refused(tvp, name):
    _, weights = save_model(tvp)
    save_safetensors(tvp.folder / "model/model.safetensors", {**weights, name: normal(32)})
    assert f"leaves '{name}' unused" in refusal(tvp)


def test_the_extras_of_published_checkpoints_are_passed_over(tvp):
    config, weights = save_model(tvp)
    names = "model.layers.0.self_attn.rotary_emb.inv_freq", "v_head.summary.bias"
    extras = dict.fromkeys(names, normal(4))
    save_safetensors(tvp.folder / "model/model.safetensors", {**weights, **extras})
    for name in "pytorch_model.bin", "model.gguf":
        (tvp.folder / "model" / name).write_text("another copy")
    assert_serves(tvp, (config, weights))


@pytest.mark.parametrize(
    "name",
    [
        "pytorch_model-00001-of-00002.bin",
        "pytorch_model.bin.index.json",
        "original/consolidated.00.pth",
        "checkpoint-500/model.safetensors",
        "Tiny.Q4_K_M.GGUF",
        "tf_model.h5",
        "flax_model.msgpack",
        "weights.npz",
        "model.safetensors.part",
        "adapter_config.json",
    ],
)
def test_weights_that_cannot_be_read_are_not_replaced_by_seeded_ones(tvp, name):
    save_model(tvp, False)
    for harmless in "tokenizer.model", "prompt.npz", "training_args.bin":
        (tvp.folder / "model" / harmless).write_text("no weights")
    seeded = serve(tvp)[1]
    file = tvp.folder / "model" / name
    file.parent.mkdir(exist_ok=True)
    file.write_text("weights")
    assert name in refusal(tvp)
    assert (serve(tvp, seeded_weights=True)[1] == seeded).all()


def test_an_adapter_or_an_empty_file_is_refused(tvp):
    save_model(tvp)
    save_safetensors(tvp.folder / "model/model.safetensors", {})
    assert "holds no weights" in refusal(tvp)
    save_model(tvp)
    write_json(tvp, "adapter_config.json", {"peft_type": "LORA"})
    assert "adapters are not supported" in refusal(tvp)


@pytest.mark.parametrize("options", [[], ["--parallel=data=2,tensor=2"]])
@pytest.mark.parametrize("file", ["generation_config.json", "config.json"])
def test_a_repetition_penalty(tvp, file, options):
    config, _ = save_model(tvp)
    write_json(tvp, file, {**config, "repetition_penalty": 3.0, "do_sample": True, "top_k": 20})
    tokens, logits = serve(tvp, *options, generate=24)
    for sequence, step in np.ndindex(tokens.shape):
        scores = logits[sequence, step].copy()
        seen = np.union1d(PROMPT[sequence], tokens[sequence, :step])
        scores[seen] *= np.where(scores[seen] < 0, 3, 1 / 3)
        assert tokens[sequence, step] == scores.argmax()
    assert (tokens != logits.argmax(2)).any()
    tokens, logits = serve(tvp, generate=24, generation_config=False)
    assert (tokens == logits.argmax(2)).all()


@pytest.mark.parametrize(
    ("field", "on", "off"),
    [
        ("num_beams", 4, 1),
        ("no_repeat_ngram_size", 2, 0),
        ("suppress_tokens", [3], []),
        ("forced_bos_token_id", 0, None),
        ("cache_implementation", "quantized", "static"),
    ],
)
def test_other_ways_of_decoding_are_refused(tvp, field, on, off):
    model = save_model(tvp)
    write_json(tvp, "generation_config.json", {field: on})
    assert f"generation_config.json: '{field}' is not supported" in refusal(tvp)
    write_json(tvp, "generation_config.json", {field: off})
    assert_serves(tvp, model)


def test_a_padded_prompt_is_refused(tvp):
    save_model(tvp, pad_token_id=0, eos_token_id=2)
    padded = np.array([[5, 6, 7], [0, 0, 7]])
    assert "id 0 at [1, 0] is the model's pad_token_id" in refusal(tvp, padded)
    as_text = serve(tvp, prompt=padded, generation_config=False)[1]
    write_json(tvp, "generation_config.json", {"pad_token_id": 0, "eos_token_id": [2, 0]})
    assert (serve(tvp, prompt=padded)[1] == as_text).all()


def test_a_slice_does_not_shard_weights_against_the_job(tvp):
    save_model(tvp, False)

    def weight_bytes(*options, **fields):
        job = llm_job(tvp, prompt_of(4, 4), phase="train", **fields)
        return tvp.time(job, *options).report["llm"]["weight_bytes"]

    assert weight_bytes("--slice=2x2", fsdp=False) == weight_bytes() > weight_bytes("--slice=2x2")
