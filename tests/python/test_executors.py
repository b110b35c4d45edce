"""Batches on executors give what one process gives."""

import json
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import warnings
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal

import undula
import wave_helpers
from executor_helpers import potential_that_tells
from period.helpers import survey
from undula import noise

CPU = {"backend": "cpu"}
SEARCH = {"min_period": 1, "max_period": 5, **CPU}
TURNS = """OPENQASM 3; include "stdgates.inc"; input float a; input float b; qubit[3] q; bit[3] c;
ry(a) q[0]; cx q[0], q[1]; rx(b) q[2]; cx q[1], q[2]; c = measure q;"""
ROWS = np.random.default_rng(1).random((3, 5, 2))


def pool(method, workers=2):
    return ProcessPoolExecutor(workers, multiprocessing.get_context(method))


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    distributed = pytest.importorskip("distributed")
    place = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_port": 0}
    place |= {"scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"}}
    place |= {"local_directory": str(tmp_path_factory.mktemp("dask"))}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **place) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(scope="module", params=["threads", "fork", "spawn", "client"])
def executor(request):
    if request.param == "client":
        yield request.getfixturevalue("client")
        return
    with ThreadPoolExecutor(3) if request.param == "threads" else pool(request.param) as executor:
        yield executor


@pytest.fixture
def threads():
    with ThreadPoolExecutor(2) as executor:
        yield executor


def noticed(call, *arguments, **keywords):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        result = call(*arguments, **keywords)
    return result, [str(one.message) for one in caught if one.category is undula.Notice]


# ---- Circuits ----


def test_circuits_give_the_same_seeded_counts(executor):
    model = undula.NoiseModel().add(noise.depolarizing(0.1), "cx")
    circuits = [TURNS, "qreg q[1]; U(1,0,0) q[0];", undula.Circuit.load(TURNS)]
    asked = {"inputs": [ROWS, None, {"a": 1, "b": 2}], "seed": 7, "noise": model, "memory": True}
    wanted, notices = noticed(undula.simulate, circuits, 50, **asked)
    runs, theirs = noticed(undula.simulate, circuits, 50, **asked, executor=executor)
    assert [(run.seed, run.memory) for run in runs] == [(run.seed, run.memory) for run in wanted]
    assert len({run.seed for run in runs}) == 17 and runs[0].seed == 7
    assert set(theirs) == set(notices) != set()
    alone = undula.simulate(TURNS, 50, inputs=ROWS[1, 2], seed=runs[7].seed, noise=model)
    assert alone.counts == runs[7].counts


def test_rows_give_the_same_expectation_values(executor):
    model = undula.NoiseModel().add(noise.amplitude_damping(0.2), "cx")
    sampled = {"noise": model, "method": "trajectories", "shots": 20, "seed": 3}
    for asked in {"gradient": True}, sampled:
        ask = partial(undula.expectation, TURNS, ["ZZI", {"XIZ": 0.5}], inputs=ROWS, **asked)
        found, wanted = ask(executor=executor), ask()
        for name in ("value", "standard_error", "gradient")[: 2 if asked is sampled else 3]:
            assert_allclose(getattr(found, name), getattr(wanted, name), atol=1e-13, strict=True)
        assert (found.seed, found.method) == (wanted.seed, wanted.method)


def test_other_forms_of_circuit_batches(threads, tmp_path):
    stim = [f"X_ERROR({p}) 0\nM 0\nDETECTOR rec[-1]" for p in (0.1, 0.5)]
    for where in {}, {"executor": threads}:
        runs = undula.sample_detectors(stim, 99, seed=1, **where)
        assert_equal(runs[1][0], undula.sample_detectors(stim[1], 99, seed=runs[1].seed)[0])
        found = undula.expectation([TURNS] * 2, "IIZ", inputs=[[1, 0], [[2, 0], [3, 0]]], **where)
        assert_allclose(np.r_[found[0].value, found[1].value], np.cos([1, 2, 3]))
        by_name = {"a": [0, np.pi], "b": 0}
        policy = {"precision": lambda *_: "double", "amplitudes": iter([0])}
        runs = undula.simulate(TURNS, inputs=by_name, **policy, **where)
        assert_allclose([run.amplitudes[0] for run in runs], [1, 0], atol=1e-15)
        assert undula.simulate(TURNS, 5, inputs=[0, 0], **where).counts == {"000": 5}
        assert undula.simulate([], **where) == []
        with pytest.raises(undula.InputError, match="1 entries for 2 circuit"):
            undula.simulate(stim, inputs=[None], **where)
        with pytest.raises(undula.LimitError, match=r"^circuit 1: "):
            undula.simulate(["qreg q[1];", "qreg q[50];"], amplitudes=True, **where)
    with pytest.raises(undula.InputError, match="checkpoint is for one run"):
        undula.simulate(stim, checkpoint=tmp_path / "shots")
    sampled = partial(undula.expectation, TURNS, "ZZI", inputs=ROWS, method="trajectories", shots=9)
    model = undula.NoiseModel().add(noise.depolarizing(0.5), "cx")
    found = sampled(noise=model, executor=threads)
    assert_allclose(found.value, sampled(noise=model, seed=found.seed).value, atol=1e-13)
    with pytest.raises(undula.InputError, match="executor must be"):
        undula.simulate(stim, executor=4)


def test_the_qiskit_backend_and_primitives_take_an_executor():
    from qiskit import QuantumCircuit
    from qiskit.circuit import Parameter

    from undula.qiskit import EstimatorV2, SamplerV2, UndulaSimulator

    angle, values, circuit = Parameter("x"), np.linspace(0, 3, 6), QuantumCircuit(2)
    circuit.ry(angle, [0, 1])
    circuit.measure_all()
    saving = circuit.copy()
    saving.save_statevector()

    def answers(**options):
        backend = UndulaSimulator(seed_simulator=5, shots=40, **options)
        result = backend.run([saving, circuit], [{angle: values}] * 2).result()
        bits = SamplerV2.from_backend(backend).run([(circuit, values), (circuit, 1)]).result()
        pubs = [(circuit, [["ZZ"], ["XI"]], values), (circuit, "IZ", 1)]
        means = EstimatorV2.from_backend(backend).run(pubs, precision=0.1).result()
        shots = [pub.data.meas.array.tolist() for pub in bits]
        return result.get_counts(), shots, np.concatenate([pub.data.evs.ravel() for pub in means])

    wanted = answers()
    with pool("fork") as executor:
        found = answers(executor=executor)
        assert executor._queue_count > 6
    assert found[:2] == wanted[:2]
    assert_allclose(found[2], wanted[2], atol=1e-13)


def test_workers_share_the_cores(threads, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "6")
    ask = partial(undula.simulate, executor=threads, method="statevector", probabilities=True)
    wide = undula.Circuit(20, 1)
    wide.rx(1, range(20))
    wide.cx(range(19, 0, -1), range(18, -1, -1))
    wide.measure(0, 0)
    assert [run.threads for run in ask([wide] * 2)] == [3, 3]
    assert ask(wide).threads == 6 and ask([wide] * 2, threads=4)[0].threads == 4


# ---- Waves ----


def assert_same_run(simu, run, executor, tolerance=1e-12):
    wanted, record = run(), simu.last_run
    assert wave_helpers.distance(run(executor=executor), wanted) < tolerance
    for name, value in vars(record).items():
        if name != "_report":
            found = getattr(simu.last_run, name)
            assert np.shape(found) == np.shape(value), name
            if value is not None:
                assert_allclose(found, value, 1e-9, tolerance * np.abs(value).max(), err_msg=name)


def test_a_scan_takes_one_step_and_keeps_its_records(executor):
    scan = {"n2": -np.geomspace(1e-10, 1e-8, 5)[:, None, None], "power": [[[[0.1]]], [[[1.0]]]]}
    simu = wave_helpers.solver("cpu", 4e-3, (16, 32), quiet=True, **scan)
    frames = np.random.default_rng(1).random((2, 5, 1, 32)) * 1e-6
    simu.V = undula.PotentialFrames(frames)
    start = np.broadcast_to(wave_helpers.gaussian(simu, 6e-4), (2, 5, 16, 32))
    run = partial(simu.out_field, start, 1e-3, snapshots=[0, 5e-4], measure_every=3)
    assert_same_run(simu, run, executor)


def test_each_member_draws_its_own_noise(executor):
    scan = {"gamma": np.linspace(0.1, 1, 3).reshape(3, 1, 1, 1), "omega": 1}
    simu = wave_helpers.make(undula.DDGPE, "cpu", 10, (8, 8), quiet=True, **scan)
    drive = {"pump": np.arange(3.0).reshape(3, 1, 1), "pump_profile": np.linspace(0, 1, 10)}
    start = np.zeros((3, 2, 8, 8), complex)
    strengths = np.reshape([0, 1, 2], (3, 1, 1, 1))
    run = partial(simu.out_field, start, 0.1, delta_z=0.01, noise=strengths, **drive)
    assert_same_run(simu, partial(run, seed=4), executor)
    assert_equal(run(executor=executor), run(seed=simu.last_run.seed))


def test_ground_states_potentials_in_time_and_single_members(threads):
    simu = wave_helpers.make(undula.GPE_1d, "cpu", 16, (64,), m=1.054571817e-34, quiet=True)
    trap, simu.g = simu.X**2 / 2, np.array([[0], [3], [30.0]])
    simu.V = trap
    assert_same_run(simu, partial(simu.ground_state, measure_every=2), threads, 1e-9)
    simu.V = lambda t: trap * np.array([[1], [2], [3 + t]])
    start = np.tile(np.exp(-trap) + 0j, (3, 1))
    assert_same_run(simu, partial(simu.out_field, start, 0.1), threads)
    simu.V, simu.g = trap, 1
    assert_same_run(simu, partial(simu.ground_state, measure_every=2), threads)


def test_a_scan_gives_a_notice_once_and_at_the_callers_line(threads):
    simu = wave_helpers.make(undula.NLSE_1d, "cpu", 1e-2, (64,), n2=-1e-12)
    with pytest.warns(undula.Notice, match="RK4") as caught:
        simu.out_field(
            np.ones((6, 64), complex), 1e-3, splitting="strang", method="RK4", executor=threads
        )
    assert [warning.filename for warning in caught] == [__file__]


def test_what_a_scan_cannot_share_out_is_refused(tmp_path):
    simu = wave_helpers.make(undula.NLSE_1d, "cpu", 1e-2, (16,), n2=-1e-12)
    with pool("fork", 1) as executor:
        run = partial(simu.out_field, np.ones((2, 16), complex), 1e-3, executor=executor)
        for name, value in {"tolerance": 1e-6, "callback": print, "checkpoint": tmp_path}.items():
            with pytest.raises(undula.InputError, match=name):
                run(**{name: value})
        simu.V = lambda z: np.zeros(16)
        with pytest.raises(undula.InputError, match="top of a module"):
            run()


# ---- Light curves ----


def star(seed):
    return survey(30 + seed % 7, 20, 2.3, seed)


def untimed(rows):
    return [{name: value for name, value in row.items() if name != "seconds"} for row in rows]


def lines_of(path):
    return untimed(map(json.loads, path.read_text().splitlines()))


def test_a_catalogue_gives_the_one_process_rows(executor, tmp_path):
    for seed in range(5):
        np.savetxt(tmp_path / f"{seed}.dat", np.c_[star(seed)])
    spoilt = np.array(star(9))
    spoilt[1, 0] = np.nan
    inputs = [*map(star, range(60)), tmp_path, ("short", ([1], [2])), tuple(spoilt), "absent.dat"]
    ask = partial(noticed, undula.batch_periodograms, inputs, ["GLS", "PDM"], n_best=2, **SEARCH)
    ask = partial(ask, n_phase_bins=5)  # which gives a notice, here and in every task
    (wanted, notices), (found, theirs) = ask(), ask(executor=executor)
    assert (wanted.n_done, wanted.n_failed, len(notices)) == (132, 3, 2)
    assert_equal(untimed(found.rows), untimed(wanted.rows))
    assert (repr(found), theirs) == (repr(wanted), notices)


def test_shards_run_on_an_executor_and_are_joined(threads, tmp_path):
    ask = partial(undula.batch_periodograms, [*map(star, range(12))], **SEARCH)
    ask(sink=tmp_path / "alone.jsonl")
    done = ask(sink=tmp_path / "out.jsonl", shard="0/2", executor=threads).n_done
    _, notices = noticed(ask, sink=tmp_path / "out.jsonl", executor=threads)
    assert 0 < done < 12 and f"{done} result" in notices[0]
    assert lines_of(tmp_path / "out.jsonl") == lines_of(tmp_path / "alone.jsonl")


class Lazy:
    """An executor whose one worker runs the tasks that `runs` picks by their numbers at once."""

    num_workers = 1

    def __init__(self, runs=lambda _: True):
        self.runs, self.futures = runs, []

    def submit(self, function, *arguments):
        future = Future()
        if self.runs(len(self.futures)):
            future.set_result(function(*arguments))
        self.futures.append(future)
        return future


def test_a_stalled_executor_holds_back_the_catalogue(monkeypatch):
    drawn, looks, stalled = [], [], Lazy(lambda _: False)

    def endless():
        while True:
            drawn.append(None)
            yield curve

    def give_up(_):
        looks.append(len(drawn))
        if looks[-20:] == [len(drawn)] * 20 or len(drawn) > 10**5:
            raise KeyboardInterrupt

    curve = undula.LightCurve(*star(0))
    monkeypatch.setattr("undula._executors.Workers.check", give_up)
    with pytest.raises(KeyboardInterrupt):
        undula.batch_periodograms(endless(), executor=stalled, **SEARCH)
    assert len(drawn) < 10**5 and len(stalled.futures) == 3
    assert all(future.cancelled() for future in stalled.futures[1:])


def test_brief_curves_travel_together_and_finished_ones_stay_at_home(tmp_path):
    curves, executor = [undula.LightCurve(*star(0))] * 600, Lazy()
    ask = partial(undula.batch_periodograms, period=[2, 2.3, 3], refine=False, **CPU)
    assert ask(curves, sink=tmp_path / "out.csv", executor=executor).n_done == 600
    assert len(executor.futures) < 300
    idle = Lazy()
    assert ask(curves, sink=tmp_path / "out.csv", executor=idle).n_skipped == 600
    assert len(idle.futures) == 1  # which starts a pool


@pytest.mark.parametrize("name", ["out.jsonl", "out.parquet"])
def test_a_rerun_resumes_after_a_worker_has_died(name, tmp_path):
    sink, curves = tmp_path / name, {seed: star(seed) for seed in range(12)}
    ask = partial(undula.batch_periodograms, **SEARCH)
    ask({seed: curves[seed] for seed in range(4)}, sink=sink)

    def fatal(executor):
        yield from curves.items()
        for process in list(executor._processes.values()):
            process.kill()
        yield "late", star(99)

    with pool("fork") as executor, pytest.raises(undula.RunError, match="lost a task"):
        ask(fatal(executor), sink=sink, executor=executor)
    with pool("fork") as executor:
        with pytest.raises(ZeroDivisionError):  # the workers outlive this run, and hold no lock
            ask(
                (item for item in curves.items() if 1 / (9 - item[0])), sink=sink, executor=executor
            )
        again = ask(curves, sink=sink, executor=executor)
    assert again.n_skipped >= 4 and again.n_skipped + again.n_done == 12
    if name == "out.jsonl":
        ask(curves, sink=tmp_path / "alone.jsonl")
        assert lines_of(sink) == lines_of(tmp_path / "alone.jsonl")


# ---- Ends ----


def interrupt_once(path):
    while not path.exists():
        threading.Event().wait(0.02)
    signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)


def test_ctrl_c_frees_the_workers(executor, tmp_path):
    begun = tmp_path / "begun"
    simu = wave_helpers.make(undula.NLSE_1d, "cpu", 1e-2, (64,), n2=-1e-12, quiet=True)
    simu.V = partial(potential_that_tells, begun, (os.getpid(), threading.get_ident()))
    threading.Thread(target=interrupt_once, args=[begun], daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        simu.out_field(np.ones((9, 64), complex), 1e3, 1e-9, executor=executor)
    assert len(undula.simulate([TURNS] * 4, inputs=ROWS[0, :4], executor=executor)) == 4


def test_ctrl_c_amid_a_submission_withdraws_that_task(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    accepted = []

    class Interrupted:
        def submit(self, *task):
            accepted.append(partial(*task))
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        undula.simulate(TURNS, inputs=ROWS, executor=Interrupted())
    assert "withdrawn" in str(accepted[0]().error)


def test_a_dask_cluster_that_is_gone_is_an_error(client, monkeypatch):
    other = type(client)(client.scheduler.address, set_as_default=False)
    assert undula.simulate(TURNS, 5, inputs=[0, 0], executor=other.get_executor()).shots == 5
    executor = other.get_executor(resources={"absent": 1})
    monkeypatch.setattr("undula._executors._CENSUS_SECONDS", 0)
    monkeypatch.setattr("undula._executors._SECONDS_WITHOUT_WORKERS", 0)
    censuses = iter([{"worker": 1}])
    monkeypatch.setattr(other, "nthreads", lambda: next(censuses, {}))
    with other, pytest.raises(undula.RunError, match="no workers left"):
        undula.simulate(TURNS, inputs=ROWS, executor=executor)
    with pytest.raises(undula.RunError, match="see that it is open"):
        undula.simulate(TURNS, inputs=ROWS, executor=other)


def test_a_worker_of_another_release_is_refused(monkeypatch):
    with pool("fork", 1) as executor:
        executor.submit(int).result()
        monkeypatch.setattr("undula._executors_worker.__version__", "0.0.0")
        with pytest.raises(undula.RunError, match="install one release"):
            undula.simulate(TURNS, inputs=ROWS, executor=executor)


def test_dask_is_not_imported_unasked():
    script = f"""if True:
        import sys, undula, concurrent.futures as futures
        undula.simulate([{TURNS!r}], inputs=[[1, 2]], executor=futures.ThreadPoolExecutor())
        sys.exit("dask" in sys.modules)"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
