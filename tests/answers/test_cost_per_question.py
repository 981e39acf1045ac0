from datetime import UTC, datetime, timedelta

import pytest

from acceptance.checks.cost.bills import busy_seconds, by_tokens
from acceptance.checks.topics import clauses_of
from acceptance.endpoint.provider import Prices
from acceptance.evidence import Evidence, Exchange, Spend, Timing, Usage

DEAR_WRITES = "prices = { input = 3.0, cached_input = 0.3, cache_write = 30.0, output = 15.0 }"


def capped(usd):
    return f"[cost]\nmax_usd_per_question = {usd}"


def exchange(start_s=0, length_s=1, **usage):
    return Exchange(
        id="x1",
        probe="questions",
        step="questions",
        started=datetime(2027, 1, 1, tzinfo=UTC) + timedelta(seconds=start_s),
        stream=True,
        request_bytes=1,
        output_limit=1,
        timing=Timing(e2e_ms=length_s * 1000),
        charged=Spend(),
        usage=Usage(**usage),
    )


def test_the_cost_is_the_hosts_usage_at_its_prices(buyer):
    buyer.rows[0][2] = "9999"
    checked = buyer.check()
    usages = [e.usage for e in checked.run.evidence.exchanges("questions")]
    total = sum((u.prompt - u.cached) * 3 + u.cached * 0.3 + u.completion * 15 for u in usages) / 1e6
    figures = checked.cost.figures
    assert checked.cost.status == "pass"
    assert usages[0].cached == 0 < usages[1].cached
    assert figures["usd_per_question"] == pytest.approx(total / 10) == pytest.approx(sum(figures["parts"].values()))
    assert figures["usd_per_correct_answer"] == pytest.approx(total / 9, abs=1e-9)
    assert sum(figures["samples"]) == pytest.approx(total)
    assert figures["parts"]["reasoning"] > figures["parts"]["answer"] > 0


@pytest.mark.parametrize(
    ("fault", "status"),
    [
        (None, "pass"),
        ("no_cache", "fail"),
        ("hits_absent", "inconclusive"),
        ("stream_usage_missing", "inconclusive"),
        ("hits_exceed_prompt", "inconclusive"),
    ],
)
def test_a_cap_that_only_a_working_cache_can_keep(buyer, fault, status):
    cost = buyer.check(capped(0.004), faults=[fault] if fault else []).cost
    assert (cost.status, cost.cause) == (status, "usage_missing" if status == "inconclusive" else None)


@pytest.mark.parametrize(("faults", "status"), [([], "fail"), (["cache_writes_unreported"], "inconclusive")])
def test_dear_cache_writes_count_or_leave_it_open(buyer, faults, status):
    assert buyer.check(capped(0.006), DEAR_WRITES, faults=faults).cost.status == status


@pytest.mark.parametrize(("answered", "cap", "status"), [(9, 1, "pass"), (7, 1, "inconclusive"), (7, 1e-4, "fail")])
def test_failed_requests_do_not_make_a_host_look_cheap(buyer, answered, cap, status):
    assert buyer.check(capped(cap), faults=["down"], healthy_requests=4 + answered).cost.status == status


def test_hourly_billing_is_shared_among_the_questions_in_flight(buyer):
    checked = buyer.check(f"{capped(0.001)}\nconcurrency = 4", "prices = { per_hour = 3600 }", overhead_ms=40)
    exchanges = checked.run.evidence.exchanges("questions")
    assert checked.simulator.meter.peak_concurrency == 4
    assert checked.cost.status == "fail"
    assert checked.cost.figures["usd_per_question"] == pytest.approx(busy_seconds(exchanges) / 10)
    assert sum(not e.usage.cached for e in exchanges) == 2

    # The same run, had each reply taken 5 s and the ten gone four at a time: 15 s at $1 a second, not 50 s.
    slots = {e.id: exchange(number // 4 * 5, 5) for number, e in enumerate(exchanges)}
    retimed = Evidence(
        entry.model_copy(update={"started": slot.started, "timing": slot.timing})
        if isinstance(entry, Exchange) and (slot := slots.get(entry.id))
        else entry
        for entry in checked.run.evidence.entries
    )
    (clause,) = (clause for clause in clauses_of(checked.run.contract) if clause.id == "cost.per_question")
    assert clause.decide(retimed, checked.run.contract).figures["usd_per_question"] == pytest.approx(1.5)


def test_busy_time_counts_overlaps_once_and_pauses_never():
    assert busy_seconds([exchange(0, 4), exchange(1, 1), exchange(3, 3), exchange(60, 2)]) == 8


@pytest.mark.parametrize(
    ("usage", "reasoning", "answer", "may_add"),
    [
        ({"completion": 50, "reasoning": 40, "total": 150}, 40, 10, 0),
        ({"completion": 50, "reasoning": 40, "total": 190}, 40, 50, 0),
        ({"completion": 10, "reasoning": 40}, 40, 10, 0),
        ({"completion": 10, "total": 150}, 0, 10, 40),
    ],
)
def test_reasoning_is_paid_for_once_wherever_the_host_counts_it(usage, reasoning, answer, may_add):
    bill = by_tokens(exchange(prompt=100, **usage), Prices(input=0, output=1e6), may_have_hit=False)
    assert (bill.parts["reasoning"], bill.parts["answer"], bill.may_add) == (reasoning, answer, may_add)
