"""API keys, which are read from the caller's variables and go nowhere but into a header."""

from sigil_sh.config.profiles import Profile, load_profiles
from sigil_sh.config.settings import ConfigError, Env

# Local servers are often given a dummy such as "ollama", which is a word like any other.
_SHORTEST_REAL_KEY = 12


def api_key(profile: Profile, env: Env) -> str | None:
    if not (name := profile.api_key_env):
        return None
    if key := key_in(name, env):
        return key
    raise ConfigError(f"profile {profile.name!r} needs a key; run `export {name}=...`")


def key_in(name: str, env: Env) -> str:
    key = env.get(name, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise ConfigError(f"{name} holds a character that no key has; export it again")
    return key


def profile_keys(env: Env) -> list[str]:
    """These are masked whatever their shape, and whatever their variables are called."""
    values = (env.get(each.api_key_env or "", "").strip() for each in load_profiles(env).sound)
    return [value for value in values if len(value) >= _SHORTEST_REAL_KEY]
