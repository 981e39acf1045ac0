from acceptance.checks.probing import MODES, Probe, Prober, user
from acceptance.endpoint.access import key_header


async def _greet(prober: Prober) -> None:
    for stream in MODES:
        await prober.ask("greeting", [user("Count from 1 to 3.")], stream=stream, output_tokens=16)


async def _try_wrong_key(prober: Prober) -> None:
    wrong = key_header(prober.contract.provider, f"sk-{prober.random.getrandbits(160):040x}")
    await prober.ask("wrong_key", [user("Count from 1 to 3.")], stream=False, output_tokens=16, headers=wrong)


IDENTITY = Probe("identity", _greet, lambda outlook: outlook.small(len(MODES), prompt=10, answer=0))
AUTH = Probe("auth", _try_wrong_key, lambda outlook: outlook.small(1, prompt=10, answer=0))
