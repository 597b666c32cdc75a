"""The secrets that a caller's variables hold. They are kept in memory alone."""

import threading
from collections.abc import Iterable
from typing import TYPE_CHECKING

from sigil_ledger.secret_names import secret_values
from sigil_sh.config.settings import Env

if TYPE_CHECKING:
    from sigil_ledger.masking import Masker

# Marks a variable that secrets.zsh lends for masking. The user may not have exported it.
_LENT = "_SIGIL_SECRET_"
_MOST_REMEMBERED = 256

# A process serves one shell, and what was a secret there still is after `unset`.
_remembered: dict[str, None] = {}
_remembering = threading.Lock()


def without_lent_secrets(env: Env) -> dict[str, str]:
    """The variables that a child may inherit. This process masks the others from now on."""
    lent = [(name[len(_LENT) :], env[name]) for name in env if name.startswith(_LENT)]
    with _remembering:
        for value in secret_values(lent):
            _remembered[value] = _remembered.pop(value, None)
        for oldest in list(_remembered)[:-_MOST_REMEMBERED]:
            del _remembered[oldest]
    return {name: value for name, value in env.items() if not name.startswith(_LENT)}


def masker_for(env: Env, state_dir: str, others: Iterable[str] = ()) -> "Masker":
    from sigil_ledger.masking import Masker

    def values() -> list[str]:
        exported = secret_values(without_lent_secrets(env).items())
        with _remembering:
            return [*exported, *_remembered, *others]

    return Masker(state_dir, values)
