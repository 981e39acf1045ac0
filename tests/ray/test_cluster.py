"""Workers on a local Ray cluster, which the test starts."""

import socket

import pytest

from acceptance.errors import SetupError
from acceptance.simulator import Settings, Simulator
from tests.harness import QUICK, check, unkept


@pytest.fixture
def ray(monkeypatch):
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # read on import; keeps every address on loopback
    return pytest.importorskip("ray", reason="needs the `ray` extra")


@pytest.fixture
def cluster(ray, monkeypatch):
    from ray.cluster_utils import Cluster

    # Even with no dashboard and no usage statistics, this process would ask cloud metadata services where it runs.
    monkeypatch.setattr("ray._private.node.Node.start_api_server", lambda *_, **__: None)
    head = {"num_cpus": 2, "include_dashboard": False, "object_store_memory": 80 << 20, "node_ip_address": "127.0.0.1"}
    started = Cluster(initialize_head=True, head_node_args=head)
    yield started.address
    ray.shutdown()
    started.shutdown()


def test_samples_from_a_cluster_merge_exactly(tmp_path, ray, cluster):
    workload = {"concurrency": 6, "requests": 90, "input_tokens": 300, "output_tokens": 24, "ttft_ms": {"p95": 20_000}}
    with Simulator(Settings(**QUICK | {"overhead_ms": 30})) as simulator:
        run = check(tmp_path, simulator.base_url, {"latency": {"w": workload | {"workers": 2, "ray_address": cluster}}})
    assert not unkept(run)
    summary, spent, meter = (
        run.verdict.finding("latency.w.errors").figures["summary"],
        run.verdict.spent,
        simulator.meter,
    )
    timed = run.evidence.exchanges("latency.w", "timed")
    assert (summary["workers"], summary["completed"], len({exchange.request_id for exchange in timed})) == (2, 90, 90)
    assert summary["gaps_ms"]["count"] == sum(exchange.timing.chunks - 1 for exchange in timed)
    assert (spent.requests, spent.tokens) == (meter.attempts, meter.input_tokens + meter.output_tokens)
    assert meter.peak_concurrency == 6
    assert len(ray._private.state.actors()) == 2
    assert cluster not in (run.folder / "contract.json").read_text()


@pytest.mark.usefixtures("ray")
def test_a_wrong_address_is_a_mistake_in_the_setup(tmp_path):
    with Simulator(Settings(**QUICK)) as simulator, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for address in (f"127.0.0.1:{closed.getsockname()[1]}", "local"):
            with pytest.raises(SetupError, match="cannot be joined"):
                check(tmp_path, simulator.base_url, {"latency": {"w": {"ray_address": address}}})
    assert simulator.meter.attempts == 0
