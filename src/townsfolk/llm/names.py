"""What a model's name means. Nothing here starts a model, needs a key or imports a client."""

import hashlib
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from townsfolk.errors import InputError, suggest
from townsfolk.llm.messages import Request

Model = str | Callable[[Request], Any]

BUILTIN = "builtin"  # Stands where no model is used.
DEFAULT_LOCAL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
# Each provider, and the one environment variable whose key it is sent.
KEY_VARIABLES = {
    "openai": "OPENAI_API_KEY",
    "anthropic": "ANTHROPIC_API_KEY",
    "google": "GOOGLE_API_KEY",
    "ollama": "OLLAMA_API_KEY",
    "url": "TOWNSFOLK_API_KEY",
}
_ALIASES = {"gemini": "google", "google-gla": "google", "claude": "anthropic"}


@dataclass(frozen=True, kw_only=True)
class ModelName:
    full: str  # As journals and run.json have it.
    provider: str  # A key of KEY_VARIABLES, "local" or "python".
    model: str  # As the provider knows it.
    url: str = ""
    batch: bool = False
    small: bool = False  # Weak and slow, so it is asked for less at a time.
    gives_probabilities: bool = False


def parse_model(model: Model) -> ModelName:
    if callable(model):
        return _name_function(model)
    text = model.strip()
    if "://" in text:
        return _name_server(text)
    provider, _, name = text.partition(":")
    provider, name = _ALIASES.get(provider.lower(), provider.lower()), name.strip()
    if provider == "local":
        name = name or DEFAULT_LOCAL
        return ModelName(
            full=f"local:{name}", provider="local", model=name, small=True, gives_probabilities=True
        )
    if provider == "batch":
        provider, _, name = name.partition(":")
        if provider.lower() != "openai" or not name:
            raise InputError(f"Batch files are in OpenAI's format, so write {text!r} as batch:openai:NAME.")
        return ModelName(full=f"batch:openai:{name}", provider="openai", model=name, batch=True)
    providers = [known for known in KEY_VARIABLES if known != "url"]
    if provider not in providers or not name:
        hint = "" if provider in providers else " " + suggest(provider, [BUILTIN, "local", *providers])
        raise InputError(
            f"{text!r} does not name a model. Write local, local:HF_REPO, local:FILE.gguf, PROVIDER:NAME "
            f"(such as openai:gpt-4o), or URL#NAME for any OpenAI-compatible server.{hint}"
        )
    return ModelName(full=f"{provider}:{name}", provider=provider, model=name, small=provider == "ollama")


def _name_server(text: str) -> ModelName:
    address, _, name = text.partition("#")
    example = "Write it like http://localhost:8080/v1#NAME."
    try:
        parts = urlsplit(address)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise InputError(f"The model's address is not an http or https URL. {example}")
    if "@" in parts.netloc or parts.query:  # The address is recorded in the run, so it must hold no secret.
        raise InputError(
            f"The model's address holds a password or a query. Put the key in {KEY_VARIABLES['url']}. "
            f"{example}"
        )
    path = parts.path.rstrip("/").removesuffix("/chat/completions") or "/v1"
    url = f"{parts.scheme}://{parts.netloc}{path}"
    return ModelName(full=f"{url}#{name}".removesuffix("#"), provider="url", model=name, url=url)


def _name_function(function: Callable[[Request], Any]) -> ModelName:
    """Unless it names itself, its source is part of its name, so an edited function is asked afresh."""
    name = getattr(function, "name", None)
    if name is None:
        definition = function if inspect.isroutine(function) else type(function)
        try:
            source = inspect.getsource(definition)
        except (OSError, TypeError):
            source = repr(function)
        name = f"{definition.__name__}-{hashlib.sha256(source.encode()).hexdigest()[:8]}"
    return ModelName(
        full=f"python:{name}",
        provider="python",
        model=name,
        small=getattr(function, "small", False),
        gives_probabilities=getattr(function, "gives_probabilities", False),
    )
