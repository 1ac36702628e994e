"""Lookups and updates from job files."""

import numpy as np
import pytest
from embedding_jobs import pooled, ragged, updated, with_update, with_weights, write_job
from harness import IS_SANITIZED, ROOT, normal, settings

NO_SPARSECORES = settings(sparsecore__count=0)
TINY = settings(sparsecore__count=3, sparsecore__tiles=2, sparsecore__tile_memory="4KiB")


def run(tvp, job, *options):
    return tvp.run(write_job(tvp, job), {}, *options)


def assert_near(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("platform", [(), NO_SPARSECORES, TINY], ids=["v4", "none", "tiny"])
@pytest.mark.parametrize("combiner", ["sum", "mean", "sqrtn"])
@pytest.mark.parametrize("weigh", [dict, with_weights])
def test_pooling(tvp, platform, combiner, weigh):
    job = weigh({**ragged(), "combiner": combiner})
    (result,) = run(tvp, job, *platform).outputs
    assert_near(result, pooled(job))
    assert not result[[0, -1]].any()


@pytest.mark.parametrize("combiner", ["sum", "mean", "sqrtn"])
@pytest.mark.parametrize("optimizer", ["sgd", "adagrad", "adam"])
def test_an_update_merges_duplicates_and_leaves_other_rows_alone(tvp, combiner, optimizer):
    job = with_update(with_weights({**ragged(), "combiner": combiner}), optimizer)
    forward, table = run(tvp, job).outputs
    assert_near(forward, pooled(job))
    assert_near(table, updated(job))
    untouched = np.setdiff1d(np.arange(len(table)), job["ids"])
    assert table[untouched].tobytes() == job["table"][untouched].tobytes() != b""


def test_a_second_step_starts_from_the_first_ones_state(tvp):
    job = with_update(ragged(), "adam")
    dumps = ("--dump-tensor=exp_avg", "--dump-tensor=exp_avg_sq")
    _, table, first, second = run(tvp, job, *dumps).outputs
    again = {**ragged(seed=1), "table": table}
    again = with_update(again, "adam", step=2, exp_avg=first, exp_avg_sq=second)
    assert first.any()
    assert_near(run(tvp, again).outputs[1], updated(again))


@pytest.mark.parametrize("seed", range(8))
def test_any_sparsecore_gives_the_same_bits_and_timing_only_the_same_cycles(tvp, seed):
    random = np.random.default_rng(seed)
    shape = [
        int(random.choice(sizes)) for sizes in ([1, 90, 4000], [1, 33, 300], [3, 70], [9, 400])
    ]
    job = with_update({**ragged(*shape, seed), "combiner": "mean"}, "adagrad", accumulator=0.1)
    platform = settings(
        cores=random.integers(1, 4),
        sparsecore__count=random.integers(1, 8),
        sparsecore__tiles=random.integers(1, 6),
        sparsecore__tile_memory=f"{random.choice([4, 9, 64])}KiB",
        hbm__model=random.choice(["fast", "detailed"]),
    )
    usual, odd = run(tvp, job), run(tvp, job, *platform)
    assert_near(odd.outputs[0], pooled(job))
    assert_near(odd.outputs[1], updated(job))
    assert [out.tobytes() for out in odd.outputs] == [out.tobytes() for out in usual.outputs]
    assert tvp.time("job.yaml", *platform).cycles == odd.cycles


@pytest.mark.parametrize("kind", [np.int32, np.uint16, ">i8"])
def test_ids_of_any_integer_type(tvp, kind):
    job = ragged()
    other = {**job, "ids": job["ids"].astype(kind), "offsets": job["offsets"].astype(kind)}
    assert_near(run(tvp, other).outputs[0], pooled(job))


@pytest.mark.parametrize("platform", [(), NO_SPARSECORES], ids=["v4", "none"])
@pytest.mark.parametrize("bags", [0, 3])
def test_no_ids_at_all(tvp, platform, bags):
    job = {"table": normal(5, 4), "ids": np.array([]), "offsets": np.zeros(bags, np.int64)}
    assert run(tvp, job, *platform).outputs[0].tolist() == [[0] * 4] * bags


def test_several_tables(tvp):
    first, second = with_update(ragged(), "sgd"), ragged(40, 7, seed=3)
    result = run(tvp, {"combiner": "mean", "tables": [{"name": "a", **first}, second]})
    names = [output["name"] for output in result.report["outputs"]]
    assert names == ["a.pooled", "table1.pooled", "a.table"]
    first, second = ({**job, "combiner": "mean"} for job in (first, second))
    for actual, expected in zip(
        result.outputs, [pooled(first), pooled(second), updated(first)], strict=True
    ):
        assert_near(actual, expected)


@pytest.mark.parametrize("platform", [(), NO_SPARSECORES], ids=["v4", "none"])
def test_a_table_made_on_touch_acts_as_its_file(tvp, platform):
    job = {**ragged(width=21), "table": {"rows": 300, "dim": 21}}
    result, table = run(tvp, job, "--dump-tensor=table", *platform).outputs
    assert 0.5 < table.std() < 0.65
    assert_near(result, pooled({**job, "table": table}))
    assert run(tvp, job, "--seed=2").outputs[0].tobytes() != result.tobytes()


def test_a_huge_table_gives_the_rows_that_were_updated(tvp):
    ids = np.array([49_999_999, 7, 7, 0])
    job = {"table": {"rows": 50_000_000, "dim": 128}, "ids": ids, "bag_size": 1}
    step = {"gradient": np.ones((4, 128)), "optimizer": {"name": "sgd", "learning_rate": 1}}
    result = run(tvp, {**job, **step})
    before, after = result.outputs
    assert result.report["outputs"][1]["name"] == "table_rows"
    assert_near(after, before[[3, 1, 0]] - [[1], [2], [1]])
    assert IS_SANITIZED or result.report["host"]["peak_bytes"] < 100e6


def test_zipf_ids_follow_their_law(tvp):
    ids = {"count": 200_000, "distribution": "zipf", "exponent": 1.2}
    job = {"table": {"rows": 1000, "dim": 1}, "ids": ids, "bag_size": 100}
    drawn = run(tvp, job, "--dump-tensor=ids").outputs[1]
    shares = np.arange(1, 1001) ** -1.2
    commonest = np.sort(np.bincount(drawn))[::-1][:8]
    np.testing.assert_allclose(commonest, 200_000 * shares[:8] / shares.sum(), rtol=0.06)


def test_skewed_ids_run_faster_and_the_report_shows_why(tvp):
    uniform, zipf = (tvp.time(ROOT / f"examples/embedding/{n}.yaml") for n in ("uniform", "zipf"))
    even, skewed = (result.report["layers"][0]["sparsecore"] for result in (uniform, zipf))
    assert zipf.cycles < 0.8 * uniform.cycles
    assert skewed["unique_ids"] < 0.7 * even["unique_ids"]
    assert zipf.total("hbm_read_bytes") == pytest.approx(512 * skewed["unique_ids"], rel=0.05)
    assert 0.5 < even["hbm_efficiency"] < 0.82
    assert "tile imbalance" in tvp.call("run", ROOT / "examples/embedding/training.yaml").stdout


def test_ids_that_all_fall_on_one_tile_show_as_imbalance(tvp):
    def figures(step):
        ids = step * np.arange(20_000)
        job = {"table": {"rows": 10**6, "dim": 64}, "ids": ids, "bag_size": 10}
        result = run(tvp, job, "--timing-only")
        return result.cycles, result.report["layers"][0]["sparsecore"]["tile_imbalance"]

    (spread_cycles, spread), (piled_cycles, piled) = figures(17), figures(16)
    assert spread < 1.2 < 5 < piled
    assert piled_cycles > 2 * spread_cycles


def test_a_lookups_time_comes_from_the_hbm(tvp):
    job = {"table": {"rows": 10**7, "dim": 128}, "ids": {"count": 50_000}, "bag_size": 16}
    fast = run(tvp, job, "--timing-only").cycles
    detailed = tvp.time("job.yaml", *settings(hbm__model="detailed"), "--check-memory").cycles
    assert fast == pytest.approx(detailed, rel=0.15)
    assert tvp.time("job.yaml", *settings(hbm__stacks=1)).cycles > 3 * fast


def test_a_fault_in_a_table_reaches_the_sparsecore(tvp):
    job = ragged()
    fault = f"faults: [{{tensor: table, byte: {80 * job['ids'][0]}, bits: [0, 1]}}]"
    (tvp.folder / "faults.yaml").write_text(fault)
    done = tvp.call("run", write_job(tvp, job), "--faults=faults.yaml")
    assert done.returncode == 1
    assert "sparsecore" in done.stderr and "tensor 'table'" in done.stderr


SMALL = {"table": normal(10, 4), "ids": np.array([1, 2, 3]), "offsets": np.array([0, 2])}
SGD = {"gradient": normal(2, 4), "optimizer": {"name": "sgd", "learning_rate": 0.1}}
ADAM = {"name": "adam", "learning_rate": 0.1}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"ids": np.array([1, 10, 3])}, "id 10 at position 1 is outside the table"),
        ({"ids": np.array([1, 2, -1])}, "id -1 at position 2"),
        ({"ids": np.array([1.0, 2, 3])}, "must hold integers"),
        ({"ids": "missing.npy"}, "missing.npy"),
        ({"ids": {"count": 1e12}}, "is not a whole number from 0 to"),
        ({"offsets": np.array([0, 2, 1])}, "offset 1 at position 2 falls below"),
        ({"offsets": np.array([0, 4])}, "offset 4 at position 1 overruns the 3 ids"),
        ({"offsets": np.array([1, 2])}, "must start at 0"),
        ({"offsets": None}, "'offsets' is missing"),
        ({"bag_size": 2}, "not both"),
        ({"table": normal(10)}, "must be [rows, dim]"),
        ({"table": np.zeros((10, 4), int)}, "must hold floats"),
        ({"table": {"rows": 10**9, "dim": 128}}, "does not fit in HBM"),
        ({"weights": normal(2)}, "that of the ids is [3]"),
        ({"combiner": "max"}, "'max' is none of sum, mean, sqrtn"),
        ({"combinr": "sum"}, "combiner"),
        ({"kind": "embeding"}, "it runs embedding"),
        ({"format": 2}, "format"),
        ({**SGD, "gradient": normal(3, 4)}, "must be [2,4]"),
        ({"table": np.full((10, 4), 1e39)}, "1e+39"),
        ({"weights": np.array([1, -1e39, 1])}, "1e+39"),
        ({"ids": np.ones((2, 3), int), "offsets": None, "bag_size": 2}, "makes bags of 3"),
        ({**SGD, "gradient": np.full((2, 4), 1e39)}, "1e+39"),
        ({**SGD, "optimizer": {**ADAM, "epsilon": 1e-60}}, "float32 cannot hold"),
        ({**SGD, "optimizer": {**ADAM, "learning_rate": 1e29, "beta1": 1 - 1e-14}}, "cannot hold"),
        ({**SGD, "optimizer": {**ADAM, "exp_avg_sq": -np.ones((10, 4))}}, "is negative"),
        ({**SGD, "optimizer": None}, "'optimizer' is missing"),
        ({**SGD, "optimizer": {**SGD["optimizer"], "beta1": 0.5}}, "sgd has no beta1"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_job_is_refused(tvp, change, message):
    refusal = tvp.refusal("run", write_job(tvp, {**SMALL, **change}), "--outputs=out")
    assert "job.yaml" in refusal and message in refusal
    assert not (tvp.folder / "out").exists()


def test_an_update_needs_sparsecores(tvp):
    job = write_job(tvp, {**SMALL, **SGD})
    assert "an update needs SparseCores" in tvp.refusal("run", job, *NO_SPARSECORES)
