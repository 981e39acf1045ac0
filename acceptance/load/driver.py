"""Runs one load. It pays for each request before a worker may send it, and records each result, away from the clock."""

import asyncio
import math
import os
import random
import time
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, field

from acceptance.endpoint.access import is_local
from acceptance.endpoint.endpoint import Endpoint
from acceptance.endpoint.meter import Reservation
from acceptance.endpoint.reply import Reply
from acceptance.errors import Stopped
from acceptance.evidence import Exchange, Spend, Timing
from acceptance.load.cores import sparing_a_core
from acceptance.load.links import Link, linked
from acceptance.load.messages import GO, STOP, Done, Job, Order, Ready, Result, pack, unpack
from acceptance.load.prompts import Prompt
from acceptance.load.samples import TIMED, WARMUP, Sized
from acceptance.load.schedule import Load, Outage
from acceptance.load.speculation import read_counters, speculation_between
from acceptance.load.traffic import LoadReport, Traffic

_AHEAD_S = 1.0  # how long before it is due an order goes to its worker
_LAST_CALL_S = 0.05
_FEWEST_WAITING = 8
_TICK_S = 0.05
_FAREWELL_S = 5


@dataclass
class _Hand:
    """A worker, and the orders that it has not answered yet."""

    link: Link
    users: int
    owed: dict[int, tuple[Order, Spend]] = field(default_factory=dict)
    done: bool = False


class Driver:
    def __init__(
        self,
        endpoint: Endpoint,
        probe: str,
        prompts: Sequence[Prompt],
        load: Load,
        chance: random.Random,
        progress: Callable[[str], None] = lambda _: None,
        keep: Callable[[Exchange], None] = lambda _: None,
    ) -> None:
        """`keep` is given each measured exchange, after the endpoint's journal."""
        self._endpoint, self._meter, self._probe = endpoint, endpoint.meter, probe
        self._prompts, self._load, self._progress, self._keep = prompts, load, progress, keep
        self._orders = load.orders(prompts, chance)
        self._next = next(self._orders, None)
        self._hands: list[_Hand] = []
        self._inbox: asyncio.Queue[tuple[_Hand, object]] = asyncio.Queue()
        self._traffic = Traffic()
        self._origin: float | None = None  # time.time() at GO
        self._began = 0.0  # the same moment, on a clock that is never set
        self._answered = self._failed = 0
        self._outage = Outage(load.concurrency, endpoint.provider.timeout_s)
        self._gave_up = False

    async def run(self) -> LoadReport:
        """Raises Stopped when the rest would say nothing of the host: no budget, no credit, or a fault of ours."""
        if halted := self._endpoint.halted:
            raise Stopped(halted.cause, halted.reason)
        before, users = await read_counters(self._endpoint), self._load.users
        async with AsyncExitStack() as stack:
            if is_local(self._endpoint.access.base_url) and not self._load.ray_address:
                stack.enter_context(sparing_a_core())
            links = await stack.enter_async_context(linked(len(users), self._load.ray_address))
            self._hands = [_Hand(link, share) for link, share in zip(links, users, strict=True)]
            listeners = [asyncio.create_task(self._listen(hand)) for hand in self._hands]
            try:
                transport = await self._brief()
                await self._keep_busy()
            finally:
                try:
                    await self._dismiss()
                finally:
                    for listener in listeners:
                        listener.cancel()
                    self._settle()
        after = await read_counters(self._endpoint) if before and not self._gave_up else {}
        return LoadReport(
            requests=self._load.requests,
            concurrency=self._load.concurrency,
            rate=self._load.rate,
            workers=len(users),
            transport=transport,
            gave_up=self._gave_up,
            gaps_ms=self._traffic.gaps_ms(),
            peak_output_tokens_per_s=self._traffic.peak_tokens_per_s(),
            speculation=speculation_between(before, after),
        )

    async def _listen(self, hand: _Hand) -> None:
        while all(frames := await hand.link.receive()):
            for frame in frames:
                self._inbox.put_nowait((hand, unpack(frame)))
        self._inbox.put_nowait((hand, None))

    async def _brief(self) -> str:
        endpoint, templates = self._endpoint, [prompt.template for prompt in self._prompts]
        spare = min(self._load.total, 2 + math.ceil((self._load.rate or 0) / len(self._hands) / 2))
        for hand in self._hands:
            job = Job(endpoint.access, endpoint.provider.timeout_s, templates, hand.users, hand.users or spare)
            hand.link.send(pack(job))
        for _ in self._hands:
            hand, message = await self._inbox.get()
            if not isinstance(message, Ready):
                raise self._loss(hand, message)
            transport = message.transport
        self._deal()
        self._origin, self._began = time.time(), time.monotonic()
        for hand in self._hands:
            hand.link.send(pack(GO))
        return transport

    async def _keep_busy(self) -> None:
        spent = None
        while (self._next or any(hand.owed for hand in self._hands)) and not self._gave_up:
            try:
                async with asyncio.timeout(_TICK_S):
                    hand, message = await self._inbox.get()
            except TimeoutError:
                pass
            else:
                if not isinstance(message, Result):
                    raise self._loss(hand, message)
                self._watch(message, self._record(hand, message))
                os.sched_yield()  # to a worker that shares this core, and would else wait out our whole time slice
            if self._inbox.empty():
                try:
                    self._deal()
                except Stopped as stop:  # what is in flight is paid for, and ending it tells its true cost
                    self._next, spent = None, stop
                self._progress(f"{self._answered:,} of {self._load.total:,} requests, {self._failed:,} failed")
        if spent:
            raise spent

    def _deal(self) -> None:
        """Keeps an order waiting behind each one in flight, so that no user ever waits for the driver."""
        now_s = 0.0 if self._origin is None else time.monotonic() - self._began
        while order := self._next:
            if order.due_s is None:
                hand = min(self._hands, key=lambda hand: len(hand.owed) / hand.users)
                wanted = len(hand.owed) < hand.users + max(hand.users, _FEWEST_WAITING)
                needed = len(hand.owed) < hand.users
            else:
                hand = self._hands[order.number % len(self._hands)]
                wanted, needed = order.due_s < now_s + _AHEAD_S, order.due_s < now_s + _LAST_CALL_S
            if not wanted:
                break
            request = self._prompts[order.template].template.filled(order)
            if not needed and self._meter.ledger.must_wait(self._meter.worst_case(request)):
                break
            # Waiting for the budget would lighten the load, so a request that is needed now stops the run.
            hand.owed[order.number] = order, self._meter.open(self._probe, self._step(order), request).worst
            hand.link.send(pack(order))
            self._next = next(self._orders, None)

    def _record(self, hand: _Hand, result: Result) -> Exchange:
        order, worst = hand.owed.pop(result.number)
        prompt, step = self._prompts[order.template], self._step(order)
        reservation = Reservation(
            self._probe, step, prompt.template.filled(order), worst, (self._origin or 0) + result.start_s
        )
        exchange = self._meter.close(reservation, result.reply, Sized(prompt_tokens=prompt.tokens).model_dump())
        if step == TIMED:
            self._traffic.add(result.start_s, result.reply)
            self._keep(exchange)
        return exchange

    def _watch(self, result: Result, exchange: Exchange) -> None:
        self._answered += 1
        if exchange.ok:
            self._outage.end()
            return
        if exchange.failure == "quota" or exchange.status == 401:
            remedy = "Have the quota raised" if exchange.failure == "quota" else "Renew the key"
            raise Stopped(exchange.failure or "", f"A timed request got {exchange.ending}. {remedy}, and resume.")
        self._failed += 1
        self._gave_up = self._outage.is_hopeless_after(result.start_s, result.start_s + exchange.timing.e2e_ms / 1000)

    async def _dismiss(self) -> None:
        working = [hand for hand in self._hands if not hand.done]
        for hand in working:
            hand.link.send(pack(STOP))
        with suppress(TimeoutError):
            async with asyncio.timeout(_FAREWELL_S):
                while working:
                    hand, message = await self._inbox.get()
                    if isinstance(message, Result):
                        self._record(hand, message)
                    elif not isinstance(message, Ready):
                        hand.done = hand.done or isinstance(message, Done)
                        working = [other for other in working if other is not hand]

    def _settle(self) -> None:
        """Orders that a worker says it never sent are free. Those of a lost worker may all have been sent."""
        for hand in self._hands:
            for number, (_, worst) in list(hand.owed.items()):
                if hand.done or self._origin is None:
                    self._meter.ledger.settle(worst, Spend())
                else:
                    unknown = Reply(Timing(e2e_ms=0), failure="interrupted")
                    self._record(hand, Result(number, time.monotonic() - self._began, unknown))

    def _loss(self, hand: _Hand, message: object) -> Stopped:
        if isinstance(message, Done):
            hand.done = True
            return Stopped(message.cause or "client", message.reason)
        self._inbox.put_nowait((hand, None))  # so that nobody waits for its last word
        return Stopped("client", "A load worker ended unexpectedly. Check this machine's memory, and resume the run.")

    def _step(self, order: Order) -> str:
        return WARMUP if order.number < self._load.warmup else TIMED
