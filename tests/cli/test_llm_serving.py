"""Prefill and decoding, against the same model in NumPy with no cache."""

import json

import numpy as np
import pytest
from harness import ROOT, fault_file, relative_error, settings
from llm_models import llm_job, logits_of, prompt_of, save_model, save_safetensors

FP32 = "--precision", "fp32"
UNTILED = settings(compiler__tiled_attention="false")
SMALL_TILES = settings(vmem__size="256KiB", mxu__accumulator_size="4KiB")


def serve(tvp, prompt, *options, generate=4, **fields):
    return tvp.run(
        llm_job(tvp, prompt, generate=generate, **fields), {}, "--dump-tensor", "logits", *options
    )


def error_of(model, prompt, result):
    tokens, logits = result.outputs
    assert (tokens == logits.argmax(2)).all()
    expected = logits_of(*model, np.concatenate([prompt, tokens[:, :-1]], 1))
    return relative_error(logits, expected[:, prompt.shape[1] - 1 :])


FAMILIES = {
    "llama": {},
    "biased": {"attention_bias": True, "mlp_bias": True, "head_dim": 12, "rope_theta": 100},
    "qwen2": {"model_type": "qwen2", "tie_word_embeddings": True},
    "mistral": {"model_type": "mistral", "sliding_window": 11},
    "odd": {"vocab_size": 97, "num_key_value_heads": 4},
}


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize(
    "options",
    [
        [],
        UNTILED,
        ["-p", "tpu-v6e"],
        ["--parallel", "tensor=2"],
        ["--parallel", "fsdp=2,tensor=2", "-p", "tpu-v3"],
    ],
    ids=" ".join,
)
def test_logits_and_tokens(tvp, family, options):
    model, prompt = save_model(tvp, **FAMILIES[family]), prompt_of(2, 37)
    assert error_of(model, prompt, serve(tvp, prompt, *FP32, *options)) < 1e-5


def test_each_chip_finds_the_best_of_its_many_logits(tvp):
    model, prompt = save_model(tvp, num_hidden_layers=1, vocab_size=40000), 400 * prompt_of(32, 3)
    result = serve(tvp, prompt, *FP32, "--parallel", "tensor=2", "--check-hazards", generate=2)
    assert error_of(model, prompt, result) < 1e-5
    assert set(result.outputs[0].ravel() // 20000) == {0, 1}


@pytest.mark.parametrize("family", ["llama", "mistral"])
@pytest.mark.parametrize(("batch", "length"), [(1, 1), (3, 2), (1, 16), (1, 301)])
@pytest.mark.parametrize("options", [SMALL_TILES, settings(cores=3, mxu__count=3, dma__count=1)])
def test_any_length_on_any_chip(tvp, family, batch, length, options):
    model, prompt = save_model(tvp, **FAMILIES[family]), prompt_of(batch, length)
    assert error_of(model, prompt, serve(tvp, prompt, *FP32, *options)) < 1e-5


@pytest.mark.parametrize(
    "options", [[], ["-p", "tpu-v6e"], ["--parallel", "fsdp=2,tensor=2"], SMALL_TILES]
)
def test_a_long_prefill_has_no_hazards(tvp, options):
    model, prompt = save_model(tvp), prompt_of(2, 1100)
    result = serve(tvp, prompt, "--check-hazards", *options, generate=1)
    assert result.report["hazards"] == []
    assert error_of(model, prompt, result) < 3e-2


@pytest.mark.parametrize(("weights", "limit"), [("int8", 0.05), ("fp8", 0.25)])
def test_quantised_weights_take_fewer_bytes(tvp, weights, limit):
    model, prompt = save_model(tvp), prompt_of(2, 9)
    plain, narrow = serve(tvp, prompt, *FP32), serve(tvp, prompt, *FP32, weights=weights)
    assert 1e-3 < error_of(model, prompt, narrow) < limit
    assert narrow.report["llm"]["weight_bytes"] < 0.45 * plain.report["llm"]["weight_bytes"]
    split = serve(tvp, prompt, *FP32, "--parallel", "fsdp=2,tensor=2", weights=weights)
    assert relative_error(split.outputs[1], narrow.outputs[1]) < 1e-5


def test_seeded_weights_do_not_depend_on_the_split(tvp):
    save_model(tvp, has_weights=False, hidden_size=512, intermediate_size=384)
    prompt = {"batch": 2, "length": 5}
    one, four, other = (
        serve(tvp, prompt, *FP32, *more)
        for more in ([], ["--parallel", "fsdp=2,tensor=2"], ["--seed", 2])
    )
    assert (
        relative_error(four.outputs[1], one.outputs[1])
        < 1e-5
        < 0.5
        < relative_error(other.outputs[1], one.outputs[1])
    )
    assert "seeded" in one.report["notes"][0]


def test_weights_in_several_files_and_fp16(tvp):
    (config, weights), prompt = save_model(tvp), prompt_of(1, 6)
    weights = {name: value.astype(np.float16) for name, value in weights.items()}
    (tvp.folder / "model/model.safetensors").unlink()
    for part in 0, 1:
        save_safetensors(
            tvp.folder / f"model/model-{part}.safetensors", dict(list(weights.items())[part::2])
        )
    widened = {name: np.float32(value) for name, value in weights.items()}
    assert error_of((config, widened), prompt, serve(tvp, prompt, *FP32)) < 1e-5


def test_the_report_adds_up(tvp):
    _, weights = save_model(tvp)
    report = serve(tvp, prompt_of(3, 20), generate=6).report
    llm = report["llm"]
    assert llm["first_token_seconds"] + 5 * llm["token_seconds"] == pytest.approx(report["seconds"])
    assert (llm["tokens_per_second"], llm["tokens_per_joule"]) == pytest.approx(
        (18 / report["seconds"], 18 / report["energy_joules"])
    )
    assert llm["parameters"] == sum(value.size for value in weights.values())
    assert llm["cache_bytes"] == 2 * 2 * 3 * 25 * 16 * 2
    prefill = sum(
        layer["cycles"] for layer in report["layers"] if layer["name"].startswith("prefill.")
    )
    assert prefill / report["cycles"] == pytest.approx(
        llm["first_token_seconds"] / report["seconds"], rel=0.01
    )
    assert [layer["name"] for layer in report["layers"] if layer["name"].startswith("token")] == [
        f"token.{n}" for n in range(2, 6)
    ]
    assert tvp.time("job.yaml", "--dump-tensor", "logits").cycles == pytest.approx(
        report["cycles"], rel=0.002
    )


def test_a_flipped_weight_reaches_the_logits(tvp):
    save_model(tvp)
    fault = fault_file(tvp, "tensor: lm_head.weight, byte: 1, bits: [6]")
    clean, guarded, bare = (
        serve(tvp, prompt_of(1, 4), *more)
        for more in ([], [fault], [fault, *settings(hbm__ecc="none")])
    )
    assert (guarded.outputs[1] == clean.outputs[1]).all()
    assert (bare.outputs[1][0, 0] != clean.outputs[1][0, 0]).nonzero()[0].tolist() == [0]


def test_tiled_attention_is_linear_in_memory_and_skips_masked_tiles(tvp):
    save_model(tvp, has_weights=False)

    def prefill(length, *options):
        report = tvp.time(
            llm_job(tvp, {"length": length}), *settings(compiler__keep_on_chip="false"), *options
        ).report
        macs = sum(
            layer["macs"] for layer in report["layers"] if layer["name"].endswith(".attention")
        )
        return report["llm"]["activation_bytes"], macs

    (short, _), (long, macs), (untiled, _) = prefill(4096), prefill(8192), prefill(8192, *UNTILED)
    assert long < 2.1 * short < untiled / 50
    assert macs == 2 * 32 * 8192**2 * 9 // 8  # the blocks on the diagonal are whole
    _, macs = prefill(8192, *settings(compiler__attention_block=0))
    assert macs == pytest.approx(2 * 32 * 8192**2, rel=0.08)


@pytest.mark.parametrize("platform", ["tpu-v4", "tpu-v5e", "tpu-v6e"])
def test_decoding_is_bound_by_the_weights(tvp, platform):
    model = str(ROOT / "examples/llm/llama-3.1-8b")
    llm = tvp.time(llm_job(tvp, {"length": 16}, model=model, generate=2), "-p", platform).report[
        "llm"
    ]
    assert llm["parameters"] == 8_030_261_248
    assert (
        1
        < llm["token_seconds"]
        * tvp.json("platforms", platform)["hbm_bytes_per_second"]
        / llm["weight_bytes"]
        < 1.4
    )


def test_a_sweep_has_the_models_figures(tvp):
    save_model(tvp, has_weights=False)
    job = llm_job(tvp, {"batch": 2, "length": 8}, generate=2)
    points = tvp.json("sweep", job, "--vary", "prompt.length=8,4000", "--csv", "sweep.csv")[
        "points"
    ]
    assert points[0]["llm"]["first_token_seconds"] < points[1]["llm"]["first_token_seconds"]
    assert json.dumps(points[1]["llm"]["token_seconds"]) in (tvp.folder / "sweep.csv").read_text()


def test_folders_as_others_save_them(tvp):
    (config, weights), prompt = save_model(tvp), prompt_of(1, 5)
    expected = serve(tvp, prompt).outputs[1]

    def agrees(tensors=weights, **changes):
        (tvp.folder / "model/config.json").write_text(json.dumps({**config, **changes}))
        save_safetensors(tvp.folder / "model/model.safetensors", tensors)
        return (serve(tvp, prompt).outputs[1] == expected).all()

    save_safetensors(tvp.folder / "model/consolidated.safetensors", weights)
    assert agrees({name.removeprefix("model."): value for name, value in weights.items()})
    assert agrees(tie_word_embeddings=True)
    assert agrees(use_sliding_window=True, max_window_layers=2)
    scaled = {"rope_type": "linear", "factor": 4}
    assert not agrees(rope_parameters=scaled)
    assert agrees(rope_parameters=scaled, rope_scaling={"rope_type": "default"})


def test_mistral_has_a_window_unless_it_says_none(tvp):
    def cycles(**changes):
        save_model(tvp, False, model_type="mistral", num_hidden_layers=1, **changes)
        return tvp.time(llm_job(tvp, {"length": 9000})).cycles

    assert cycles() == cycles(sliding_window=4096) != cycles(sliding_window=None)


def test_a_sweep_varies_what_the_file_leaves_out(tvp):
    save_model(tvp)
    points = tvp.json("sweep", llm_job(tvp, {"length": 4}), "--vary=weights=bf16,int8")["points"]
    assert points[1]["llm"]["weight_bytes"] < points[0]["llm"]["weight_bytes"]
