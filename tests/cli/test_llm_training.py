"""A training step, against exact derivatives of the same model in NumPy."""

import numpy as np
import pytest
from harness import normal, relative_error, settings
from llm_models import llm_job, loss_of, named_outputs, prompt_of, save_model, slope_along

FP32 = "--precision", "fp32"


def train(tvp, prompt, *options, **fields):
    job = llm_job(tvp, prompt, phase="train", **fields)
    return named_outputs(
        tvp.run(job, {}, "--dump-tensor", "gradients", "--dump-tensor", "weights", *options)
    )


def assert_same(found, expected, limit=1e-4):
    for name, value in expected.items():
        # A bias of the keys moves all scores nearly alike, so its gradient is mostly noise.
        if "k_proj.bias" not in name:
            assert relative_error(found[name], value) < limit, name


MODELS = {
    "llama": {},
    "tied": {
        "tie_word_embeddings": True,
        "attention_bias": True,
        "mlp_bias": True,
        "vocab_size": 97,
    },
    "window": {"model_type": "mistral", "sliding_window": 7},
}


@pytest.mark.parametrize("name", MODELS)
def test_loss_gradients_and_update(tvp, name):
    (config, weights), prompt = save_model(tvp, **MODELS[name]), prompt_of(2, 19)
    found = train(tvp, prompt, *FP32, optimizer={"learning_rate": 0.01, "weight_decay": 0.5})
    assert found["loss"] == pytest.approx(loss_of(config, weights, prompt), rel=1e-5)
    for name, value in weights.items():
        gradient = found[name + ".grad"]
        for direction in gradient, normal(*value.shape):
            scale = np.linalg.norm(gradient) * np.linalg.norm(direction)
            assert (
                abs(
                    (gradient * direction).sum()
                    - slope_along(config, weights, prompt, {name: direction})
                )
                < 2e-5 * scale
            ), name
        assert (
            relative_error(found[name], value * 0.995 - 0.01 * gradient / (abs(gradient) + 1e-8))
            < 1e-6
        )


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize(
    ("options", "recompute"),
    [
        ([], True),
        (settings(compiler__tiled_attention="false"), False),
        (settings(vmem__size="256KiB", mxu__accumulator_size="4KiB"), False),
        (["-p", "tpu-v6e", "--parallel", "fsdp=4"], True),
        (["-p", "tpu-v3", "--parallel", "data=2,tensor=2"], False),
        (["--parallel", "fsdp=2,tensor=2"], True),
        (["--parallel", "fsdp=4", *settings(dma__count=2)], False),
    ],
    ids=str,
)
def test_every_way_gives_the_same_step(tvp, name, options, recompute):
    save_model(tvp, **MODELS[name])
    prompt = prompt_of(4, 70)
    assert_same(
        train(tvp, prompt, *FP32, "--check-hazards", *options, recompute=recompute),
        train(tvp, prompt, *FP32),
    )


@pytest.mark.parametrize("recompute", [False, True])
def test_many_tokens_go_in_pieces(tvp, recompute):
    save_model(tvp, num_hidden_layers=1, vocab_size=200)
    prompt = prompt_of(4, 1100)
    assert_same(
        train(tvp, prompt, *FP32, "--parallel", "tensor=2", "--check-hazards", recompute=recompute),
        train(tvp, prompt, *FP32),
    )


def test_a_large_vocabulary_goes_in_stretches(tvp):
    model, prompt = save_model(tvp, num_hidden_layers=1, vocab_size=40000), 400 * prompt_of(1, 9)
    found = train(tvp, prompt, *FP32)
    gradient = found["lm_head.weight.grad"]
    assert found["loss"] == pytest.approx(loss_of(*model, prompt), rel=1e-5)
    assert slope_along(*model, prompt, {"lm_head.weight": gradient}) == pytest.approx(
        (np.float64(gradient) ** 2).sum(), rel=1e-4
    )


def test_in_bf16_the_loss_falls_step_by_step(tvp):
    save_model(tvp)
    prompt = prompt_of(4, 16)
    narrow, wide = (train(tvp, prompt, *more, steps=5) for more in (["--parallel", "fsdp=2"], FP32))
    assert (np.diff(narrow["loss"]) < 0).all()
    assert narrow["loss"] == pytest.approx(wide["loss"], rel=5e-3)


def timed(tvp, *options, **fields):
    save_model(
        tvp,
        False,
        hidden_size=1024,
        intermediate_size=4096,
        num_hidden_layers=6,
        num_attention_heads=8,
    )
    job = llm_job(tvp, {"batch": 8, "length": 2048}, phase="train", **fields)
    return tvp.time(job, *settings(compiler__keep_on_chip="false"), *options).report["llm"]


def test_recomputation_trades_time_for_memory(tvp):
    plain, again = timed(tvp), timed(tvp, recompute=True)
    assert again["activation_bytes"] < 0.5 * plain["activation_bytes"]
    assert 1.1 < again["step_seconds"] / plain["step_seconds"] < 1.4
    assert 0.3 < again["flop_utilisation"] < plain["flop_utilisation"] < 1


def test_fsdp_shards_the_state_and_hides_its_collectives(tvp):
    whole, sharded = (timed(tvp, "--parallel", split) for split in ("data=4", "fsdp=4"))
    for field in "weight_bytes", "optimizer_bytes":
        assert sharded[field] == pytest.approx(whole[field] / 4, rel=0.01)
    in_turn = timed(tvp, "--parallel", "data=4", *settings(dma__count=3), fsdp=True)
    assert sharded["step_seconds"] < 0.9 * in_turn["step_seconds"]
    assert 0 < sharded["exposed_communication_seconds"] < 0.2 * sharded["step_seconds"]


def test_attention_ends_only_after_its_loads(tvp):
    save_model(tvp)
    job = llm_job(tvp, prompt_of(1, 130), phase="train")
    options = "-p", "tpu-v5p", *settings(vmem__size="256KiB"), *FP32, "--check-hazards"
    assert tvp.json("run", job, *options)["hazards"] == []
    assert tvp.json("run", job, *options, "--timing-only")["hazards"] == []


@pytest.mark.parametrize("options", [[], ["--parallel", "fsdp=2,tensor=2"]])
@pytest.mark.parametrize("padding", [70, -26])
def test_the_padding_token_learns_nothing(tvp, options, padding):
    prompt = prompt_of(2, 9)
    prompt[:, 2] = 70
    save_model(tvp)
    expected = train(tvp, prompt, *FP32)["model.embed_tokens.weight.grad"]
    assert expected[70].any()
    expected[70] = 0
    save_model(tvp, pad_token_id=padding)
    found = train(tvp, prompt, *FP32, *options, recompute=True)["model.embed_tokens.weight.grad"]
    assert relative_error(found, expected) < 1e-5


def test_a_note_says_when_fsdp_leaves_a_matrix_whole(tvp):
    for vocabulary, has_note in (96, False), (97, True):
        save_model(tvp, vocab_size=vocabulary)
        job = llm_job(tvp, prompt_of(2, 4), phase="train")
        assert ("keeps those whole" in tvp.call("run", job, "--parallel=fsdp=2").stderr) == has_note
