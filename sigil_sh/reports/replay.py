"""`sigil trace replay`: a stored request, verified and sent again. No tool is run."""

from contextlib import closing
from dataclasses import asdict

from sigil_agent.interrupt import Cancelled, Interrupt
from sigil_agent.models.base import (
    Json,
    ModelError,
    ReasoningDelta,
    Reply,
    Streaming,
    TextDelta,
)
from sigil_ledger.prompts import rebuild_prompt, store_prompt
from sigil_ledger.trace import TraceObject
from sigil_sh.caller import Caller
from sigil_sh.config.keys import profile_keys
from sigil_sh.config.profiles import active_profile, profile_named
from sigil_sh.render.turn import TurnView
from sigil_sh.reports.objects import text_of
from sigil_sh.reports.output import Output
from sigil_sh.reports.stores import store_of
from sigil_sh.reports.trace_diff import text_diff
from sigil_sh.reports.trace_scope import Scope
from sigil_sh.reports.words import short_id
from sigil_sh.workflows import exits
from sigil_sh.workflows.exits import CommandError
from sigil_sh.workflows.model_link import ModelLink, request_for, resend
from sigil_sh.workflows.session import Session


def replay(scope: Scope, name: str, profile: str | None, *, diff: bool, as_json: bool) -> int:
    caller, output = scope.caller, scope.output
    link = _link(caller, profile)
    session, found = scope.find(name)
    with scope.graph(session) as graph:
        prompt_id = graph.prompt_of(found)
        original = next(iter(graph.replies_to(prompt_id)), None)
    stored = rebuild_prompt(store_of(caller, session), prompt_id)
    output.note(f"prompt {short_id(prompt_id)} matches its hash; sending it to {link.profile.name}")
    masked = Session(caller.env, caller.cwd, profile_keys(caller.env)).masker.mask_value(stored)
    if masked != stored:
        output.note("it holds what is now known to be a secret, so it goes with that masked")
    try:
        request = request_for(link, masked)
        reply = _send(caller, link, request, live=not (diff or as_json))
    except Cancelled:
        return exits.INTERRUPTED
    except ModelError as error:
        raise CommandError(link.explain(error), exits.MODEL_UNAVAILABLE) from error
    answer = _record(caller, link, prompt_id, request, reply)
    if as_json:
        output.json({"prompt_id": prompt_id, "original": original, "replay": answer})
    elif diff:
        _show_diff(original, answer, output)
    output.note(f"recorded as {short_id(answer['id'])}")
    return 0


def _link(caller: Caller, name: str | None) -> ModelLink:
    profile = profile_named(caller.env, name) if name else active_profile(caller.env, caller.cwd)
    return ModelLink(profile, caller.env, caller.cwd)


def _send(caller: Caller, link: ModelLink, request: Json, *, live: bool) -> Reply:
    interrupt = Interrupt()
    caller.on_interrupt(interrupt.fire)
    with closing(TurnView(caller)) as view, closing(resend(link, request, interrupt)) as stream:
        view.waiting()
        reply = _watch(stream, view, live=live)
        for call in reply.calls if live else ():
            view.tool(call.name, call.arguments, "not run")
    return reply


def _watch(stream: Streaming, view: TurnView, *, live: bool) -> Reply:
    while True:
        try:
            progress = next(stream)
        except StopIteration as end:
            reply: Reply = end.value
            return reply
        if isinstance(progress, ReasoningDelta):
            view.reasoning(progress.text)
        elif isinstance(progress, TextDelta) and live:
            view.answer(progress.text)


def _record(
    caller: Caller, link: ModelLink, prompt_id: str, request: Json, reply: Reply
) -> TraceObject:
    """In the caller's own store, wherever the prompt came from."""
    store = store_of(caller, Session(caller.env, caller.cwd).id)
    sent_id = store_prompt(store, request)
    answer_id = store.put("assistant_message", asdict(reply), [sent_id])
    params = {"profile": link.profile.name, "model": link.profile.model}
    store.derive("replay", answer_id, list(dict.fromkeys([prompt_id, sent_id])), params)
    return store.get(answer_id)


def _show_diff(original: TraceObject | None, answer: TraceObject, output: Output) -> None:
    if original is None:
        output.note("the prompt got no answer the first time")
    lines = text_diff(text_of(original) if original else "", text_of(answer), output.paint)
    output.lines(lines, if_none="the answer is the same as the first time")
