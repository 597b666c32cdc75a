"""A page as text for the model, a part at a time."""

import codecs
import re
import subprocess
import sys
import threading
from contextlib import suppress

from sigil_agent.interrupt import Interrupt
from sigil_agent.tools.base import Result, counted
from sigil_agent.workspace import ToolError, Workspace
from sigil_sh.config.sections.web import WebSettings
from sigil_sh.web.download import MAX_BYTES, Document, Download
from sigil_sh.web.guard import Guard

_CONVERTING_SECONDS = 20.0
_KEPT_PAGES = 4
_ERROR_CHARS = 400
_HTML_TYPES = ("text/html", "application/xhtml+xml")
# Beautiful Soup works without CSS selectors, and loading them takes a third of its start.
_CONVERTER = (
    "import gc, sys; gc.disable(); sys.modules['soupsieve'] = None; "
    f"from {__package__}.html_to_markdown import main; main()"
)

# Reading on must neither fetch again nor meet a page that has changed.
_kept: dict[tuple[str, ...], str] = {}
_keeping = threading.Lock()


def read_page(url: str, offset: int, settings: WebSettings, workspace: Workspace) -> Result:
    key = (url, *settings.allow_hosts)
    text = _kept.get(key) if offset else None
    if text is None:
        text = _fetched(url, settings, workspace)
        with _keeping:
            _kept.pop(key, None)
            _kept[key] = text
            for oldest in list(_kept)[:-_KEPT_PAGES]:
                del _kept[oldest]
    return _part_of(text, offset, workspace.budget.result_bytes)


def text_of(document: Document, interrupt: Interrupt) -> str:
    document = document._replace(charset=_charset_of(document))
    text = _decoded(document.body, document.charset)
    looks_like_html = re.match(r"\s*<(!doctype )?html", text[:200], re.IGNORECASE)
    if document.media_type in _HTML_TYPES or (looks_like_html and not document.media_type):
        return _markdown_of(document, interrupt)
    if "\0" in text[:2000]:
        raise ToolError("That is binary data; only HTML, JSON and text can be read.")
    return text


def _fetched(url: str, settings: WebSettings, workspace: Workspace) -> str:
    """Masked whole, so that no secret is cut in two."""
    document = Download(Guard(settings, workspace.env)).get(url, workspace.interrupt)
    text = text_of(document, workspace.interrupt).strip() or "[the page has no text]"
    if document.status >= 300:
        reason = workspace.mask(text)[:_ERROR_CHARS]
        raise ToolError(f"The server answered with HTTP {document.status}.\n{reason}")
    if document.url.rstrip("/") != url.partition("#")[0].rstrip("/"):
        text = f"[from {document.url}]\n{text}"
    if document.is_cut:
        text += f"\n[only the first {MAX_BYTES:,} bytes were fetched]"
    return workspace.mask(text)


def _charset_of(document: Document) -> str:
    """As browsers read it: a byte order mark beats the header, and Latin-1 means Windows-1252."""
    if document.body.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if document.body.startswith(codecs.BOM_UTF8):
        return "utf-8"
    charset = re.sub(r"[^\w-]", "", document.charset.lower(), flags=re.ASCII)
    return "windows-1252" if charset in ("iso-8859-1", "latin1") else charset


def _decoded(body: bytes, charset: str) -> str:
    with suppress(LookupError, ValueError):
        return body.decode(charset, errors="replace").removeprefix("\ufeff")
    return body.decode(errors="replace")


def _markdown_of(document: Document, interrupt: Interrupt) -> str:
    program = [sys.executable, "-P", "-c", _CONVERTER, document.url, document.charset]
    pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
    with (
        subprocess.Popen(program, stdin=pipe, stdout=pipe, stderr=nowhere, cwd="/") as process,
        interrupt.calling(process.kill),
    ):
        try:
            markdown, _ = process.communicate(document.body, _CONVERTING_SECONDS)
        except subprocess.TimeoutExpired:
            process.kill()
            raise ToolError("The page is too intricate to be read in time.") from None
    interrupt.check()
    if process.returncode:
        raise ToolError("The page's HTML could not be read.")
    return markdown.decode()


def _part_of(text: str, offset: int, room: int) -> Result:
    if offset >= len(text):
        raise ToolError(f"The page ends at offset {len(text)}.")
    part = text[offset : offset + room].encode(errors="replace")[:room].decode(errors="ignore")
    if offset + len(part) == len(text):
        return Result(part, counted(len(part), "character"))
    if (line_end := part.rfind("\n")) > len(part) // 2:
        part = part[: line_end + 1]
    end = offset + len(part)
    note = f"\n[{len(text) - end:,} more characters; read on with offset={end}]"
    return Result(part + note, f"{offset:,} to {end:,} of {counted(len(text), 'character')}")
