import pytest

CLEAN = "format: 1\nextends: tpu-v5e\nclock: 1GHz\nmxu:\n  rows: 32\n  cols: 64\n"


def values_of(tvp, text, name="chip.yaml"):
    (tvp.folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return {key: entry["value"] for key, entry in tvp.json("platforms", name)["keys"].items()}


# Google Cloud's documentation: bf16 TFLOP/s, HBM in GiB, and HBM's GB/s.
@pytest.mark.parametrize(
    ("preset", "flops", "size", "rate"),
    [
        ("tpu-v3", 123, 32, 900),
        ("tpu-v4", 275, 32, 1200),
        ("tpu-v5e", 197, 16, 819),
        ("tpu-v6e", 918, 32, 1640),
    ],
)
def test_presets_have_the_published_peaks_and_mark_every_figure(tvp, preset, flops, size, rate):
    platform = tvp.json("platforms", preset)
    assert platform["peak_flops"] == pytest.approx(flops * 1e12, rel=0.005)
    assert platform["hbm_bytes"] == size * 2**30
    assert platform["hbm_bytes_per_second"] == pytest.approx(rate * 1e9, rel=0.005)
    assert platform["unmodelled"]
    unmarked = {key for key, entry in platform["keys"].items() if not entry["mark"]}
    assert unmarked <= {"mxu.model", "hbm.model", "ici.model"}


def test_later_settings_override_earlier_ones(tvp):
    (tvp.folder / "parts").mkdir()
    (tvp.folder / "parts/base.yaml").write_text(CLEAN)
    (tvp.folder / "parts/top.yaml").write_text("format: 1\nextends: base.yaml\nmxu.rows: 16\n")
    keys = tvp.json("platforms", "parts/top.yaml", "--set", "vmem.size=1.5 MiB")["keys"]
    chosen = [keys[key]["value"] for key in ("cores", "clock", "mxu.rows", "mxu.cols", "vmem.size")]
    assert chosen == [1, 10**9, 16, 64, 3 * 2**19]


@pytest.mark.parametrize(
    "typed",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("  ", "\t").replace(": ", ":\N{NO-BREAK SPACE}"),
        f"```yaml\n{CLEAN}```\n",
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.upper(),
        "# My chip\n\n---\n" + CLEAN.replace("\n", "  \n\n").rstrip(),
        CLEAN.replace("1GHz", "'1000 mhz'"),
        "{mxu.cols: 64, mxu: {rows: 32}, clock: 1e9, extends: tpu-v5e, format: 1}",
    ],
)
def test_a_file_as_people_type_it(tvp, typed):
    assert values_of(tvp, typed) == values_of(tvp, CLEAN)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("rows", "rowz", "chip.yaml:5: unknown key 'mxu.rowz'; the nearest is 'mxu.rows'"),
        ("32", "0", "chip.yaml:5: mxu.rows: '0' is not supported; it takes 1 to 1024"),
        ("32", "3.5", "chip.yaml:5: mxu.rows: '3.5' is not a whole number"),
        ("32", "[1, 2]", "chip.yaml:5: mxu.rows: it needs one value"),
        ("cols", "rows", "chip.yaml:6: 'mxu.rows' is set twice"),
        ("cols: 64", "dataflow: os", "chip.yaml:6: mxu.dataflow: 'os' is not supported"),
        ("1GHz", "1050", "clock: '1050' has no unit, and so means 1050Hz"),
        ("1GHz", "1GiB", "chip.yaml:3: clock: '1GiB' has an unknown unit"),
        ("clock: 1GHz", "vmem.size: 16Mb", "could mean bits"),
        ("format: 1", "format: 2", "chip.yaml:1: format '2'"),
        ("format: 1", "", "'format: 1' is missing"),
        ("tpu-v5e", "tpu-v5", "the nearest preset is tpu-v"),
        ("tpu-v5e", "chip.yaml", "extends itself"),
        ("1GHz", "[", "not valid YAML"),
        ("1GHz", "[" * 10**5, "not valid YAML"),
        (CLEAN, "", "chip.yaml: a platform file is a list of"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_file_is_refused_with_place_and_cause(tvp, old, new, message):
    (tvp.folder / "chip.yaml").write_text(CLEAN.replace(old, new))
    assert message in tvp.refusal("run", "gemm:1x1x1", "-p", "chip.yaml")


def test_all_problems_are_reported_together(tvp):
    message = tvp.refusal("platforms", "tpu-v4", "--set=cores=65", "--set=vmem=1", "--set=clock")
    assert all(part in message for part in ("1 to 64", "'vmem.ecc'", "KEY=VALUE"))
