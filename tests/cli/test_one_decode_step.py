"""One compiled decode step serves every token, at the cost of the cache's real length."""

import numpy as np
import pytest
from harness import settings
from llm_models import llm_job, prompt_of, save_model
from test_llm_serving import FP32, SMALL_TILES, UNTILED, error_of, serve


def test_the_listing_has_one_decode_step(tvp):
    save_model(tvp)
    listing = tvp.call("compile", llm_job(tvp, prompt_of(1, 5), generate=300), "--listing").stdout
    assert [line for line in listing.splitlines() if line.startswith("==")] == [
        "== prefill",
        "== decode step",
    ]


@pytest.mark.parametrize("attention", [[], UNTILED], ids=["tiled", "untiled"])
def test_a_token_costs_what_its_context_does(tvp, attention):
    save_model(tvp, False, hidden_size=256, num_key_value_heads=4, num_hidden_layers=1)

    def macs_of_tokens(count):
        layers = tvp.time(llm_job(tvp, prompt_of(1, 3), generate=count), *attention).report[
            "layers"
        ]
        return [layer["macs"] for layer in layers if layer["name"].startswith("token.")]

    few, many = macs_of_tokens(6), macs_of_tokens(200)
    assert few == many[: len(few)]
    # One more key, and one more value, for each of the hidden state's elements.
    assert set(np.diff(many)) == {2 * 256}


@pytest.mark.parametrize("attention", [[], UNTILED], ids=["tiled", "untiled"])
@pytest.mark.parametrize("window", [{}, {"model_type": "mistral", "sliding_window": 70}])
@pytest.mark.parametrize("chip", [SMALL_TILES, [*SMALL_TILES, *settings(cores=3, dma__count=1)]])
def test_the_cache_grows_across_tiles_and_past_a_window(tvp, attention, window, chip):
    model, prompt = save_model(tvp, **window, num_hidden_layers=1), prompt_of(2, 2)
    result = serve(tvp, prompt, *FP32, *attention, *chip, generate=150)
    assert error_of(model, prompt, result) < 1e-5


def test_a_row_of_scores_that_is_too_long_for_one_command(tvp):
    model = save_model(tvp, num_hidden_layers=1, num_attention_heads=2, num_key_value_heads=1)
    prompt = prompt_of(1, 2046)
    result = serve(tvp, prompt, *FP32, *UNTILED, *SMALL_TILES, generate=6)
    assert error_of(model, prompt, result) < 1e-4
