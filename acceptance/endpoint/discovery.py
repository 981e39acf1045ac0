"""What a host says of itself. Only the provider's own host is asked."""

from typing import TYPE_CHECKING, Any

from acceptance.endpoint import dialects
from acceptance.endpoint.dialects import dig
from acceptance.endpoint.endpoint import Endpoint
from acceptance.endpoint.reply import Reply
from acceptance.endpoint.screening import screen
from acceptance.evidence import Note

if TYPE_CHECKING:
    from acceptance.endpoint.sdk import SdkTransport


class Discovery(Note):
    stored_as = "Discovery"

    simulated: bool = False
    advertised_window: int | None = None
    engine: str | None = None
    engine_version: str | None = None


async def list_models(transport: "SdkTransport", url: str) -> dict[str, dict[str, Any]]:
    return _by_name(await transport.get_json(url))


def window_of(model: object) -> int | None:
    sizes = (dig(model, path) for path in dialects.WINDOW_FIELDS)
    return next((size for size in sizes if type(size) is int and 0 < size < 10**9), None)


def entry_for(name: str, models: dict[str, dict[str, Any]]) -> dict[str, Any] | None:
    return next((entry for listed, entry in models.items() if same_model(listed, name)), None)


def same_model(one: str, other: str) -> bool:
    """Hosts differ in letter case, and Ollama adds a default tag."""
    return one.casefold().removesuffix(":latest") == other.casefold().removesuffix(":latest")


async def discover(endpoint: Endpoint, models: dict[str, dict[str, Any]], hello: Reply) -> Discovery:
    transport, access, model = endpoint.transport, endpoint.access, endpoint.provider.model
    entry = entry_for(model, models) or {}
    window, engine, version = window_of(entry), None, None
    signs = (str(entry.get("owned_by")), hello.fingerprint or "")
    for prefix, (name, path, field) in dialects.ENGINES.items():
        if any(sign.casefold().startswith(prefix) for sign in signs):
            page = await transport.get_json(access.root_url(path))
            engine, version, window = name, dig(page, (field,)), window or window_of(page)
            break
    for header, name in dialects.VERSION_HEADERS.items():
        if not engine and header in hello.headers:
            engine, version = name, hello.headers[header]
    if not window and engine in dialects.LOADED_MODELS_PATHS:
        loaded = await list_models(transport, access.root_url(dialects.LOADED_MODELS_PATHS[engine]))
        window = window_of(entry_for(model, loaded) or {})
    return Discovery(
        simulated=dialects.SIMULATOR_HEADER in hello.headers or endpoint.provider.simulator is not None,
        advertised_window=window,
        engine=engine,
        engine_version=screen(version, access.redact) if isinstance(version, str) else None,
    )


def _by_name(page: object) -> dict[str, dict[str, Any]]:
    listed = page.get("data") or page.get("models") if isinstance(page, dict) else page  # Together: a bare array
    entries = [entry for entry in listed if isinstance(entry, dict)] if isinstance(listed, list) else []
    return {name: entry for entry in entries if isinstance(name := entry.get("id") or entry.get("name"), str)}
