"""What every YAML file shares: merge keys, aliases, units and paths."""

import os

import numpy as np
import pytest

PLATFORM = "format: 1\nextends: tpu-v4\n"
TABLES = """kind: embedding
tables:
  - &first {name: a, table: {rows: 10, dim: 8}, ids: {count: 4, distribution: uniform}, bag_size: 2}
"""


def write(tvp, text, name="in.yaml"):
    (tvp.folder / name).write_bytes(text.encode())
    return name


def keys_of(tvp, text):
    keys = tvp.json("platforms", write(tvp, PLATFORM + text))["keys"]
    return {key: entry["value"] for key, entry in keys.items()}


@pytest.mark.parametrize(
    "text",
    [
        "mxu: {<<: {rows: 64}, cols: 32}",
        "mxu: {rows: 64, <<: {rows: 8, cols: 32}}",
        "mxu: {<<: [{rows: 64}, {rows: 8, cols: 32}]}",
        "mxu: {<<: [&a {<<: {rows: 64}}, *a], cols: 32}",
        "<<: {mxu: {rows: 64, cols: 32}}",
        "mxu: {rows: 064}\nmxu: {cols: 032}",
    ],
)
def test_a_platform_merges_maps_and_its_own_keys_win(tvp, text):
    assert keys_of(tvp, text) == keys_of(tvp, "mxu.rows: 64\nmxu.cols: 32")


def test_faults_and_pod_jobs_merge(tvp):
    def report(command, text):
        found = tvp.json(*command.split(), write(tvp, text))
        return {key: value for key, value in found.items() if key != "host"}

    for command, form, shared, first, second in [
        ("run gemm:8x8x8 --faults", "faults", "tensor: a, bits: [1]", "byte: 0", "byte: 64"),
        ("pod", "jobs", "slice: 4x4x4", "duration: 1h", "duration: 2h"),
    ]:
        merged = f"{form}: [&one {{{shared}, {first}}}, {{<<: *one, {second}}}]"
        plain = f"{form}: [{{{shared}, {first}}}, {{{shared}, {second}}}]"
        assert report(command, merged) == report(command, plain)


def test_a_sweep_changes_one_place_of_a_shared_value(tvp):
    def hbm_bytes(second):
        job = write(tvp, TABLES + f"  - {second}")
        points = tvp.json("sweep", job, "--vary=job.tables.1.table.dim=8,512")["points"]
        return [point["hbm_bytes"] for point in points]

    plain = TABLES.split("&first")[1].replace("name: a", "name: b")
    small, large = hbm_bytes("{<<: *first, name: b}")
    assert [small, large] == hbm_bytes(plain) and small < large


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("mxu: {<<: 4}", ":3: << takes a map"),
        ("mxu: {<<: {rows: 8}, <<: {rows: 16}}", ":3: 'mxu.<<' is set twice"),
        ("mxu: {'<<': {rows: 8}}", ":3: unknown key"),
        ("mxu:\n  <<:\n    rowz: 8", ":5: unknown key 'mxu.rowz'"),
        ("mxu: &a {<<: *a}", "may nest 64 deep"),
        ("clock: {value: 1GHz, value: 2GHz}", ":3: 'clock.value' is set twice"),
        ("---\ncores: 1", ":4: a second YAML document"),
        ("mxu:\n\trows: 8", ":4: a tab indents this line"),
        ("mxu:\n\u00a0\u00a0rows: 8", ":4: this line has a no-break space"),
        ("cores:\u00a01\nclock: 1GHz", ":3: this line has a no-break space"),
        ("```\ncores: 1", ":3: a Markdown fence"),
        ("ici.link_bandwidth: 100gb/s", "could mean bits"),
        ("ici.link_bandwidth: 100Gb/s", "could mean bits"),
        ("hbm.stack_bandwidth: 300gib/s", "could mean bits"),
    ],
)
def test_what_is_ambiguous_or_no_yaml_is_refused_with_its_cause(tvp, text, message):
    assert message in tvp.refusal("platforms", write(tvp, PLATFORM + text))


def test_merges_that_double_at_each_step_stay_small_and_aliases_are_refused(tvp):
    merges = "".join(f", &a{i + 1} {{<<: [*a{i}, *a{i}]}}" for i in range(50))
    assert keys_of(tvp, f"mxu: {{<<: [&a0 {{rows: 8}}{merges}]}}")["mxu.rows"] == 8
    lists = "".join(f", &a{i + 1} [*a{i}, *a{i}]" for i in range(50))
    assert "and take 16 MiB" in tvp.refusal("pod", write(tvp, f"jobs: [&a0 x{lists}]"))


def test_the_case_of_a_unit_counts_in_a_fault_file_too(tvp):
    faults = write(tvp, "faults: [{tensor: a, bits: [1], at: 1Ms}]")
    assert "milli or mega" in tvp.refusal("run", "gemm:8x8x8", "--faults", faults)


@pytest.mark.parametrize("name", ["a\tb.npy", "a\u00a0b.npy", "a```b.npy", "~/ids.npy"])
def test_a_job_reads_the_file_that_it_names(tvp, name):
    (tvp.folder / "home").mkdir()
    np.save(tvp.folder / name.replace("~", "home"), np.array([[2]]))
    np.save(tvp.folder / "table.npy", np.arange(6, dtype=np.float32).reshape(3, 2))
    job = write(tvp, f'kind: embedding\ntable: table.npy\nids: "{name}"')
    done = tvp.call("run", job, "--outputs=out", env={**os.environ, "HOME": tvp.folder / "home"})
    assert done.returncode == 0, done.stderr
    assert np.load(tvp.folder / "out/pooled.npy").tolist() == [[4, 5]]
