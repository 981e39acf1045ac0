"""What `acceptance plan` works out for one provider, before anything is sent. Its JSON is these records."""

from collections.abc import Iterator
from statistics import mean, median

from acceptance.checks.answers.probe import for_the_judge
from acceptance.checks.clause import Clause
from acceptance.checks.probing import Cost, Outlook, Probe
from acceptance.corpus.prompts import question_messages
from acceptance.endpoint.budget import Budget
from acceptance.endpoint.provider import Provider
from acceptance.errors import SetupError
from acceptance.evidence import Record, Spend
from acceptance.nightly.profile import NIGHTLY, clauses_for, is_weekly
from acceptance.runner.odds import Odds, odds_of
from acceptance.runner.plan import probes_for, rank, require_budget
from acceptance.runner.preflight import PREFLIGHT_PROBE

# What a real host is taken to do, for each request
OVERHEAD_S, PREFILL_TOKENS_PER_S, DECODE_TOKENS_PER_S = 0.5, 10_000, 50


class DocumentSize(Record):
    name: str
    pages: int | None
    tokens: int
    questions: int
    common_share: float | None  # of a prompt, the part that its other questions share
    notes: tuple[str, ...]


class Destination(Record):
    host: str
    gets: str


class Outlay(Record):
    requests: int
    input_tokens: int
    cached_tokens: int  # a part of input_tokens
    output_tokens: int
    usd: float | None
    seconds: float


class TopicOutlay(Outlay):
    topic: str
    shares_with: tuple[str, ...]  # earlier topics whose requests serve this one too


class Forecast(Record):
    provider: str
    model: str
    simulated: bool
    tokenizer: str
    exact: bool
    documents: tuple[DocumentSize, ...]
    longest_tokens: int | None
    median_tokens: int | None
    destinations: tuple[Destination, ...]
    topics: tuple[TopicOutlay, ...]
    total: Outlay
    weekly_total: Outlay | None  # of a night on which the weekly probes are due too
    odds: tuple[Odds, ...]
    budget: Budget
    over_budget: str | None  # the refusal that a run would meet


def forecast(outlook: Outlook, profile: str) -> Forecast:
    contract = outlook.contract
    clauses, nightly = clauses_for(contract, profile), profile == NIGHTLY
    probes = probes_for(clauses, contract)
    costs = {probe.name: probe.estimate(outlook) for probe in (PREFLIGHT_PROBE, *probes)}
    usual = [clause for clause in clauses if not (nightly and is_weekly(clause))]
    usual_costs = [costs[probe.name] for probe in (PREFLIGHT_PROBE, *probes_for(usual, contract))]
    sizes = tuple(_sizes(outlook)) if _sends_documents(outlook) else ()
    tokens = [size.tokens for size in sizes]
    return Forecast(
        provider=contract.provider_name,
        model=contract.provider.model,
        simulated=contract.provider.simulator is not None,
        tokenizer=outlook.tokenizer.name,
        exact=outlook.tokenizer.exact,
        documents=sizes,
        longest_tokens=max(tokens, default=None),
        median_tokens=round(median(tokens)) if tokens else None,
        destinations=tuple(_destinations(outlook)),
        topics=tuple(_topics(outlook, usual, costs)),
        total=_outlay(usual_costs, contract.provider),
        weekly_total=_outlay(list(costs.values()), contract.provider) if len(usual) < len(clauses) else None,
        odds=() if nightly else tuple(odds_of(outlook)),  # nights pool their samples
        budget=contract.budget,
        over_budget=_refusal(outlook, probes),
    )


def _sends_documents(outlook: Outlook) -> bool:
    return bool(outlook.contract.documents) and not outlook.contract.synthetic_only


def _sizes(outlook: Outlook) -> Iterator[DocumentSize]:
    corpus, count = outlook.corpus, outlook.tokenizer.count
    for document in corpus.documents:
        own = [count(question.text) for question in corpus.questions if question.document == document.name]
        tokens = count(document.text)
        common = tokens + count(question_messages(document, "", corpus.system_prompt)[0]["content"])
        yield DocumentSize(
            name=document.name,
            pages=document.pages,
            tokens=tokens,
            questions=len(own),
            common_share=round(common / (common + mean(own)), 6) if own else None,
            notes=document.notes,
        )


def _destinations(outlook: Outlook) -> Iterator[Destination]:
    contract, corpus = outlook.contract, outlook.corpus
    gets = "made-up text only"
    if _sends_documents(outlook):
        parts = ["your documents"] + ["questions"] * bool(corpus.questions)
        parts += ["system prompt"] * bool(corpus.system_prompt)
        gets = f"{', '.join(parts)} and made-up text" + (", but no expected answer" if corpus.questions else "")
    yield Destination(host=_address(contract.provider), gets=gets)
    for cluster in sorted({w.ray_address for w in (contract.latency or {}).values() if w.ray_address}):
        yield Destination(host=f"The Ray cluster {cluster}", gets="the key, and the prompts of its timed workloads")
    if contract.answers and contract.answers.judge and (judged := for_the_judge(outlook)):
        budget = contract.answers.judge.budget
        yield Destination(
            host=_address(contract.answers.judge),
            gets=f"the question, rubric and given answer of {len(judged):,} rows to judge, and no document, within "
            f"a budget of its own ({budget.max_tokens:,} tokens, ${budget.max_usd:,.2f})",
        )


def _address(provider: Provider) -> str:
    if provider.base_url is None:
        return "The simulator on this machine"
    return provider.base_url + (f" (through {provider.proxy})" if provider.proxy else "")


def _topics(outlook: Outlook, clauses: list[Clause], costs: dict[str, Cost]) -> Iterator[TopicOutlay]:
    """In the order of the run. A probe that serves several topics counts under the first."""
    contract, owners = outlook.contract, {PREFLIGHT_PROBE.name: PREFLIGHT_PROBE.name}
    in_order = sorted(clauses, key=rank)
    for topic in dict.fromkeys([PREFLIGHT_PROBE.name, *(clause.topic for clause in in_order)]):
        needed = probes_for([clause for clause in clauses if clause.topic == topic], contract)
        others = {owners.setdefault(probe.name, topic) for probe in needed} - {topic}
        outlay = _outlay([costs[name] for name, owner in owners.items() if owner == topic], contract.provider)
        yield TopicOutlay(topic=topic, shares_with=tuple(sorted(others)), **outlay.model_dump())


def _outlay(costs: list[Cost], provider: Provider) -> Outlay:
    total, seconds = Cost.total(costs), sum(_seconds(cost, provider) for cost in costs)
    usd = None
    if prices := provider.prices:
        by_token = prices.usd(total.input_tokens, total.output_tokens, total.cached_tokens)
        usd = round(prices.per_hour * seconds / 3600 if prices.per_hour else by_token, 6)
    return Outlay(
        requests=total.requests,
        input_tokens=total.input_tokens,
        cached_tokens=total.cached_tokens,
        output_tokens=total.output_tokens,
        usd=usd,
        seconds=round(seconds, 1),
    )


def _seconds(cost: Cost, provider: Provider) -> float:
    overhead, prefill, decode = OVERHEAD_S, float(PREFILL_TOKENS_PER_S), float(DECODE_TOKENS_PER_S)
    if simulator := provider.simulator:
        overhead = simulator.overhead_ms / 1000
        prefill, decode = simulator.prefill_tokens_per_s, simulator.decode_tokens_per_s
    work = cost.requests * overhead + (cost.input_tokens - cost.cached_tokens) / prefill + cost.output_tokens / decode
    limits = ((cost.requests, provider.requests_per_minute), (cost.input_tokens, provider.tokens_per_minute))
    return cost.waits_s + max([work / cost.concurrency, *(60 * amount / most for amount, most in limits if most)])


def _refusal(outlook: Outlook, probes: list[Probe]) -> str | None:
    try:
        require_budget(outlook, probes, Spend())
    except SetupError as refusal:
        return str(refusal)
    return None
