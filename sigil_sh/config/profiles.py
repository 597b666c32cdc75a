"""Model profiles, from ~/.zeta/models.toml, and the one that a terminal has chosen."""

import os
import re
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from sigil_ledger.files import open_private, remove_if_present, storage_errors
from sigil_sh.config.places import places
from sigil_sh.config.profile_fields import CHAT_API, CODEX_API, Table, faults_in
from sigil_sh.config.settings import ConfigError, Env, home

_CODEX_URL = "https://chatgpt.com/backend-api/codex/responses"
_BASE_PATH = r"(://[^/]+|/v\d+(?:beta)?|/openai)/?$"


class Profile(NamedTuple):
    name: str
    model: str
    url: str
    source: str = "config"
    thinking: str | None = None
    api: str = CHAT_API
    default: bool = False
    api_key_env: str | None = None
    context: int | None = None
    input_price: float | None = None
    output_price: float | None = None
    cached_price: float | None = None
    gguf: str | None = None
    server: str | None = None
    missing: str | None = None
    """The profile that the terminal chose, if this one stands in because that one is gone."""

    @property
    def public_url(self) -> str:
        """The URL without the parts that can hold a credential."""
        return re.sub(r"(?<=://)[^/@]*@|\?.*", "", self.url)

    @property
    def summary(self) -> str:
        note = f"; profile {self.missing!r} missing from models.toml" if self.missing else ""
        return f"{self.name} -> {self.model} @ {self.public_url} ({self.source}{note})"

    def dollars(self, input_tokens: int, output_tokens: int, cached_tokens: int) -> float | None:
        if self.input_price is None or self.output_price is None:
            return None
        cached_price = self.input_price if self.cached_price is None else self.cached_price
        cached = min(cached_tokens, input_tokens)
        reading = (input_tokens - cached) * self.input_price + cached * cached_price
        return (reading + output_tokens * self.output_price) / 1_000_000


class Profiles(NamedTuple):
    sound: tuple[Profile, ...] = ()
    faults: tuple[str, ...] = ()
    unsound: tuple[str, ...] = ()
    """The names of the profiles that have faults."""

    def named(self, name: str | None) -> Profile | None:
        return next((profile for profile in self.sound if profile.name == name), None)

    @property
    def default(self) -> Profile | None:
        return next((profile for profile in self.sound if profile.default), None)

    def require_no_faults(self) -> None:
        if self.faults:
            raise ConfigError("\n".join(self.faults))


def profiles_path(env: Env) -> str:
    return os.path.join(home(env), ".zeta", "models.toml")


def builtin_profile(env: Env) -> Profile:
    """Where a llama-server listens that was started with no options."""
    port = env.get("LLAMA_ARG_PORT", "")
    port = port if re.fullmatch("[0-9]{1,5}", port) and int(port) < 65536 else "8080"
    return Profile("default", "local-model", chat_url(f"http://127.0.0.1:{port}"), "builtin")


def chat_url(url: str) -> str:
    """The endpoint, given that or the base URL that services publish."""
    base, mark, query = url.partition("?")
    if found := re.search(_BASE_PATH, base):
        base = base.rstrip("/") + ("/v1" if found[1].startswith(":") else "") + "/chat/completions"
    return base + mark + query


def active_profile(env: Env, cwd: str = "/") -> Profile:
    """The profile that the next request will use. A fault in another one does not matter."""
    profiles, choice = load_profiles(env), _choice(env, cwd)
    if chosen := profiles.named(choice):
        return chosen._replace(source="session")
    if choice in profiles.unsound or not profiles.default:
        profiles.require_no_faults()
    return (profiles.default or builtin_profile(env))._replace(missing=choice)


def profile_named(env: Env, name: str) -> Profile:
    profiles = load_profiles(env)
    if profile := profiles.named(name):
        return profile
    if name in profiles.unsound or not profiles.sound:
        profiles.require_no_faults()
    names = ", ".join(profile.name for profile in profiles.sound)
    advice = f"the profiles are {names}" if names else "make one with `sigil model setup`"
    raise ConfigError(f"{profiles_path(env)} has no profile {name!r}; {advice}")


def choose_profile(env: Env, cwd: str, name: str | None) -> None:
    """For this terminal only. None goes back to the default."""
    path = _choice_path(env, cwd)
    with storage_errors(path):
        if name is None:
            remove_if_present(path)
            return
        with open(f"{path}.{os.getpid()}", "wb", opener=open_private) as file:
            file.write(name.encode())
        os.replace(file.name, path)


def load_profiles(env: Env) -> Profiles:
    path = profiles_path(env)
    try:
        with open(path, encoding="utf-8-sig") as file:
            return parse_profiles(file.read(), path, builtin_profile(env).url)
    except (FileNotFoundError, NotADirectoryError):
        return Profiles()
    except OSError as error:
        return Profiles(faults=(f"{path}: cannot be read: {error.strerror}",))
    except UnicodeDecodeError:
        return Profiles(faults=(f"{path}: is not UTF-8; save it in that encoding",))


@lru_cache(maxsize=4)
def parse_profiles(text: str, path: str, builtin_url: str) -> Profiles:
    try:
        tables = _tables(text)
    except ConfigError as error:
        return Profiles(faults=(f"{path}: {error}",))
    sound, faults, unsound = [], [], []
    for number, table in enumerate(tables, 1):
        if found := [*faults_in(table), *_clashes(table, tables)]:
            faults += [f"{path}: profile {table.get('name') or number!r}: {f}" for f in found]
            unsound.append(str(table.get("name")))
        else:
            sound.append(_profile(table, builtin_url))
    return Profiles(tuple(sound), tuple(dict.fromkeys(faults)), tuple(unsound))


def _tables(text: str) -> list[Table]:
    import tomli

    try:
        document = tomli.loads(text)
    except tomli.TOMLDecodeError as error:
        raise ConfigError(f"is not valid TOML: {error}") from None
    tables = document.get("models", [])
    if stray := sorted(document.keys() - {"models"}):
        raise ConfigError(f"unknown key {stray[0]!r}; start each profile with [[models]]")
    if not (isinstance(tables, list) and all(isinstance(table, dict) for table in tables)):
        raise ConfigError("start each profile with [[models]], in double brackets")
    return tables


def _clashes(table: Table, tables: list[Table]) -> list[str]:
    others = [other for other in tables if other is not table]
    if "name" in table and any(other.get("name") == table["name"] for other in others):
        return ["name is used twice; rename one"]
    rivals = [other.get("name") for other in others if other.get("default") is True]
    if table.get("default") is True and rivals:
        return [f"default is also true in {rivals[0]!r}; keep it in one"]
    return []


def _profile(table: Table, builtin_url: str) -> Profile:
    is_codex = table.get("api") == CODEX_API
    url = table.get("url", _CODEX_URL) if is_codex else chat_url(table.get("url", builtin_url))
    return Profile(**{**table, "url": url})


def _choice_path(env: Env, cwd: str) -> str:
    return os.path.join(places(env, cwd).session_dir, "profile")


def _choice(env: Env, cwd: str) -> str | None:
    with suppress(OSError), open(_choice_path(env, cwd), "rb") as file:
        return file.read().decode(errors="replace") or None
    return None
