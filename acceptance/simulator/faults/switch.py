"""Every name that `faults` accepts is one declaration. Backquoted words in a description are settings."""

from msgspec.structs import replace

from acceptance.simulator.dialect import Feature
from acceptance.simulator.stages import DIALECT, Effect, Job


class Switch:
    def __init__(self, name: str, description: str, *effects: Effect) -> None:
        self.name = name
        self.description = description
        self.effects = effects


class Fault(Switch):
    """A broken promise, as real hosts have shown it."""


class Quirk(Switch):
    """A harmless difference. It holds from the first request, whatever `healthy_requests` is."""


class Breakage(Switch):
    """A response that a client must survive."""


def streamed(job: Job) -> bool:
    return job.request.stream


def unstreamed(job: Job) -> bool:
    return not job.request.stream


def sometimes(job: Job) -> bool:
    return job.random.random() < job.settings.intermittent_rate


def refuses(feature: Feature) -> Effect:
    """The front words the refusal, since it names a field of the wire."""
    return DIALECT.changes(lambda _, dialect: replace(dialect, refuses=(*dialect.refuses, feature)))
