"""The project's one plan, which outlasts the terminal that made it."""

from contextlib import AbstractContextManager

from sigil_ledger.files import remove_if_present, storage_errors
from sigil_sh.caller import Caller
from sigil_sh.config.keys import profile_keys
from sigil_sh.config.project import project_of
from sigil_sh.plans.files import claimed, plan_path
from sigil_sh.plans.plan import Plan
from sigil_sh.workflows.documents import Content, Document
from sigil_sh.workflows.session import Session


class PlanStore:
    def __init__(self, caller: Caller) -> None:
        session = Session(caller.env, caller.cwd, profile_keys(caller.env))
        self._path = plan_path(session.state_dir, project_of(caller.cwd, caller.env))
        self._masker = session.masker
        self._document = Document(self._path, lambda: {"plan": None}, _is_sound, session.masker)

    def claimed(self) -> AbstractContextManager[None]:
        return claimed(self._path)

    def load(self) -> Plan | None:
        kept = self._document.read()["plan"]
        # A variable may have made a secret of something since then.
        return Plan.model_validate(self._masker.mask_value(kept)) if kept else None

    def save(self, plan: Plan) -> None:
        with self._document.editing() as content:
            content["plan"] = plan.model_dump()

    def drop(self) -> None:
        with storage_errors(self._path):
            remove_if_present(self._path)


def _is_sound(content: Content) -> bool:
    return content["plan"] is None or bool(Plan.model_validate(content["plan"]).steps)
