"""`sigil log forget`: finding every copy of some turns, and removing them."""

import os
import re
import shlex
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from math import inf

from sigil_ledger.errors import NotFoundError
from sigil_ledger.files import locked, remove_if_present, storage_errors
from sigil_ledger.forgetting import records, traces
from sigil_ledger.forgetting.marks import Marks, Unfinished
from sigil_ledger.forgetting.wanted import SHORTEST_TEXT, Pattern, Test
from sigil_ledger.ledger import Ledger
from sigil_ledger.moved_sessions import moved_sessions
from sigil_ledger.records import Effect, Turn, TurnWithEffects, was_carried_out
from sigil_ledger.snapshot_references import drop_snapshots
from sigil_ledger.snapshots import SnapshotStore
from sigil_ledger.trace import TraceStore
from sigil_sh.plans.files import plans_holding, require_none_claimed
from sigil_sh.workflows.exits import CommandError
from sigil_sh.workflows.session_files import SessionFiles

_QUOTED_CHARS = 200
_LOCK_PATIENCE_SECONDS = 3.0
_OPTIONS = ("--user", "--")
_REMEMBERING = re.compile(r"\s*sigil\s+memory\s+add\s")


@dataclass
class Plan:
    turn_ids: set[str]
    turns: list[Turn] = field(default_factory=list)
    """Those that the index knows, oldest first."""
    effects: list[Effect] = field(default_factory=list)
    remembered: set[str] = field(default_factory=set)
    """What they put in memory, from where any session's prompts may have taken it."""
    stray_lines: int = 0
    snapshots: int = 0
    """Those that hold the pattern."""
    sessions: dict[str, traces.Doomed] = field(default_factory=dict)
    """By folder, for each that holds a copy."""
    conversations: dict[str, set[str]] = field(default_factory=dict)
    """By folder, the sessions whose conversation starts afresh."""
    prompt_ids: set[str] = field(default_factory=set)
    """Of the turns themselves, and of replays of anything that goes."""
    out_of_reach: list[str] = field(default_factory=list)
    """Folders that those turns' sessions had elsewhere, and that are not there now."""
    task_plans: list[str] = field(default_factory=list)
    """The files of those that `/plan` made and that hold a copy."""
    objects: int = 0
    later_turns: int = 0
    """Turns that stay in the log and lose their prompts."""

    @property
    def is_empty(self) -> bool:
        copies = self.stray_lines or self.snapshots or self.sessions or self.task_plans
        return not (self.turn_ids or copies)


class Forgetting:
    def __init__(
        self,
        ledger: Ledger,
        folders: Iterable[tuple[str, str]],
        names: list[str],
        pattern: Pattern | None,
    ) -> None:
        """`folders` pairs sessions' ids with their folders."""
        self._ledger = ledger
        self._pattern = pattern
        self._marks = Marks(ledger.state_dir)
        self.unfinished = self._marks.unfinished()
        self._sessions: dict[str, set[str]] = {folder: set() for folder in self.unfinished.folders}
        for session, folder in folders:
            self._sessions.setdefault(os.path.realpath(folder), set()).add(session)
        self._chosen = {*self.unfinished.turn_ids, *map(self._id_of, names)}

    def plan(self) -> Plan:
        """Changes nothing."""
        plan, delegations = Plan(set(self._chosen)), self._ledger.turns(delegated=True)
        if self._pattern:
            self._add_matches(plan, self._pattern, delegations)
        self._add_quoting_turns(plan, delegations)
        plan.remembered = set(filter(None, map(_text_remembered, plan.effects)))
        self._require_quiet(plan)
        lost_prompts = self._add_copies(plan, delegations)
        plan.out_of_reach = self._out_of_reach({turn["session"] for turn in plan.turns})
        is_copy = _either(records.referring_to(plan.turn_ids), self._doomed(plan, set()).is_copy)
        plan.task_plans = plans_holding(self._ledger.state_dir, is_copy)
        plan.later_turns = sum(
            turn["turn_id"] not in plan.turn_ids
            and not lost_prompts.isdisjoint(turn.get("prompt_object_ids", ()))
            for turn in delegations
        )
        return plan

    def carry_out(self, plan: Plan) -> None:
        """The journal goes last, so what a kill leaves undone can still be found from it."""
        ledger, marks = self._ledger, self._marks
        with storage_errors(ledger.state_dir), locked(marks.lock_path, _LOCK_PATIENCE_SECONDS):
            self._require_quiet(plan)
            turn_ids, prompt_ids = sorted(plan.turn_ids), sorted(plan.prompt_ids)
            had_pattern = bool(self._pattern) or self.unfinished.had_pattern
            marks.begin(Unfinished(turn_ids, list(plan.sessions), prompt_ids, had_pattern))
            for folder, doomed in plan.sessions.items():
                SessionFiles(folder).remove(doomed, folder in plan.conversations)
            for path in plan.task_plans:
                remove_if_present(path)
            # One that began meanwhile may have read its conversation first.
            self._require_quiet(plan)
            drop_snapshots(ledger, plan.turn_ids)
            with ledger.without_index() as progress:
                for folder, doomed in plan.sessions.items():
                    if os.path.exists((store := TraceStore(folder)).path):
                        traces.cut(store, doomed)
                is_unwanted = partial(self._is_unwanted, plan)
                ledger.journal.remove_lines(records.watched(ledger.journal, is_unwanted, progress))
            marks.finish()

    def _id_of(self, name: str) -> str:
        name = name.removeprefix("turn/")
        begun = (each for each in self.unfinished.turn_ids if name and each.startswith(name))
        return next(begun, None) or self._ledger.turn(name)["turn"]["turn_id"]

    def _is_unwanted(self, plan: Plan, line: bytes) -> bool:
        if turn_id := records.turn_id_of(line):
            return turn_id in plan.turn_ids
        return self._pattern is not None and self._pattern.is_in_json(line)

    def _add_matches(self, plan: Plan, pattern: Pattern, delegations: list[Turn]) -> None:
        copies = records.copies_holding(SnapshotStore(self._ledger.state_dir), pattern)
        turn_ids, plan.stray_lines = records.matching(
            self._ledger, records.holding(pattern, copies)
        )
        plan.turn_ids |= turn_ids
        plan.snapshots = len(copies)
        owners = {
            prompt: turn["turn_id"]
            for turn in delegations
            for prompt in turn.get("prompt_object_ids", ())
        }
        for folder in self._sessions:
            plan.turn_ids |= traces.turns_holding(TraceStore(folder), pattern.is_in_json, owners)

    def _add_quoting_turns(self, plan: Plan, delegations: list[Turn]) -> None:
        """Such as a captured `sigil log`, a bare `,` after a failure, or a turn's subagents."""
        new = set(plan.turn_ids)
        while new:
            known = list(self._known(new))
            turns = [each["turn"] for each in known]
            plan.turns += turns
            plan.effects += (effect for each in known for effect in each["effects"])
            names = records.naming(new)
            quotes = records.quoting(
                f"Why did `{line}` fail" for line in _lines_of(turns, "failed")
            )
            found = records.matching(self._ledger, _either(names, quotes))
            children = {
                each["turn_id"] for each in delegations if each.get("parent_turn_id") in new
            }
            # A parent was told what its child found, and passed that on to the others.
            parents = {each["parent_turn_id"] for each in turns if each.get("parent_turn_id")}
            new = (found.turn_ids | children | parents) - plan.turn_ids
            plan.turn_ids |= new
        plan.turns.sort(key=lambda turn: turn["time"])

    def _known(self, turn_ids: Iterable[str]) -> Iterable[TurnWithEffects]:
        for turn_id in turn_ids:
            with suppress(NotFoundError):
                yield self._ledger.turn(turn_id)

    def _add_copies(self, plan: Plan, delegations: list[Turn]) -> set[str]:
        """Gives the prompts that are lost. A replay copies one into the session that asked."""
        plan.prompt_ids = {*self.unfinished.prompt_ids, *_prompts_of(plan.turns)}
        replays = [each for folder in self._sessions for each in traces.replays(TraceStore(folder))]
        cleared = self._cleared_later_prompts(plan, delegations) if replays else set()
        while True:
            lost = self._add_sessions(plan)
            gone = lost | cleared | plan.prompt_ids
            copies = {id for each in replays if not gone.isdisjoint(each) for id in each}
            if copies <= plan.prompt_ids:
                return lost
            plan.prompt_ids |= copies

    def _cleared_later_prompts(self, plan: Plan, delegations: list[Turn]) -> set[str]:
        """With their trace gone, there is no telling whether these held a copy."""
        starts = {turn["session"]: turn["time"] for turn in reversed(plan.turns)}
        later = (each for each in delegations if each["time"] > starts.get(each["session"], inf))
        prompts = _prompts_of(later)
        for folder, sessions in self._sessions.items():
            if not sessions.isdisjoint(starts):
                prompts = traces.absent(TraceStore(folder), prompts)
        return prompts

    def _add_sessions(self, plan: Plan) -> set[str]:
        lost: dict[str, str] = {}
        for folder, sessions in self._sessions.items():
            doomed = self._doomed(plan, sessions)
            objects, files = traces.doomed_objects(TraceStore(folder), doomed), SessionFiles(folder)
            lost |= objects
            is_begun = folder in self.unfinished.folders
            if files.has_conversation() and (objects or files.conversation_holds(doomed.is_copy)):
                plan.conversations[folder] = sessions
            if objects or is_begun or files.hold(doomed):
                plan.sessions[folder] = doomed
        plan.objects = len(lost)
        return {object_id for object_id, kind in lost.items() if kind == "prompt"}

    def _out_of_reach(self, sessions: set[str]) -> list[str]:
        moved = moved_sessions(self._ledger.state_dir)
        return [folder for name, folder in moved if name in sessions and not os.path.isdir(folder)]

    def _doomed(self, plan: Plan, sessions: set[str]) -> traces.Doomed:
        turns = [turn for turn in plan.turns if turn["session"] in sessions]
        told = [f"$ {line}" + "\n" * (len(line) < _QUOTED_CHARS) for line in _lines_of(turns)]
        told += (text for text in plan.remembered if len(text) >= SHORTEST_TEXT)
        tests = [records.naming(plan.turn_ids), records.quoting(told)]
        if self._pattern:
            tests.append(self._pattern.is_in_json)
        return traces.Doomed(plan.turn_ids, plan.prompt_ids, _either(*tests), not self._chosen)

    def _require_quiet(self, plan: Plan) -> None:
        """A turn holds its conversation in memory, and would store it again."""
        require_none_claimed(self._ledger.state_dir)
        for turn in self._ledger.running_turns():
            if turn["workflow"] != "run" or turn["turn_id"] in plan.turn_ids:
                raise CommandError(
                    f"turn {turn['turn_id'][:8]} is running in session {turn['session']}, and "
                    "could store a copy again; wait for it or stop it, then repeat this"
                )


def _prompts_of(turns: Iterable[Turn]) -> set[str]:
    return {each for turn in turns for each in turn.get("prompt_object_ids", ())}


def _lines_of(turns: Iterable[Turn], outcome: str = "") -> list[str]:
    """The start of each shell command among them."""
    commands = (turn for turn in turns if turn["workflow"] == "run")
    return [each["objective"][:_QUOTED_CHARS] for each in commands if outcome in each["outcome"]]


def _text_remembered(effect: Effect) -> str:
    """Both the model's `remember` and the user's command are recorded as `sigil memory add`."""
    found = _REMEMBERING.match(line := effect.get("command") or "")
    if found and was_carried_out(effect) and not effect.get("exit_status"):
        with suppress(ValueError):
            words = (word for word in shlex.split(line[found.end() :]) if word not in _OPTIONS)
            return " ".join(" ".join(words).split())
    return ""


def _either(*tests: Test) -> Test:
    return lambda stored: any(test(stored) for test in tests)
