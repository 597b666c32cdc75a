"""A program: HTML on stdin, its URL and charset as arguments, and Markdown on stdout.

It is a process of its own, so that a page that is slow to parse can be stopped, and never holds
up the shell.
"""

import re
import sys
from contextlib import suppress
from urllib.parse import urljoin

from bs4 import BeautifulSoup, Tag
from markdownify import ATX, MarkdownConverter

# Not `head`: in a page with no `<body>` tag, the parser leaves `<main>` and its like there.
_NOT_CONTENT = re.compile("title|script|style|noscript|template|svg|iframe|nav|select")
_DEEPEST_CALLS = 20_000


def markdown_of(html: bytes, url: str, charset: str) -> str:
    soup = BeautifulSoup(html, "lxml", from_encoding=charset or None)
    heading = soup.title
    title = " ".join(heading.text.split()) if heading and not heading.find_parent("svg") else ""
    if base := soup.find("base", href=True):
        url = _absolute(url, base["href"]) or url
    for tag in soup.find_all(True):
        _tidy(tag, url)
    converter = MarkdownConverter(
        heading_style=ATX, bullets="-", escape_asterisks=False, escape_underscores=False
    )
    mains = [each for each in soup.find_all("main") if each.get_text(strip=True)]
    text = converter.convert_soup(mains[0] if len(mains) == 1 else soup).strip()
    return f"Title: {title}\n\n{text}" if title else text


def _tidy(tag: Tag, url: str) -> None:
    """Whatever costs tokens and tells nothing goes."""
    if _NOT_CONTENT.fullmatch(tag.name) or tag.get("hidden") not in (None, "until-found"):
        tag.extract()
    elif tag.name == "img":
        tag.replace_with(str(tag.get("alt", "")))
    elif tag.name in ("a", "video", "source"):
        link = "href" if tag.name == "a" else "src"
        target = _absolute(url, tag.get(link, "#"))
        tag.attrs = {link: target} if target else {}


def _absolute(base: str, link: object) -> str:
    """Empty unless it leads to another page."""
    with suppress(ValueError):
        target = urljoin(base, given := str(link).strip())
        if re.match(r"https?:|mailto:", target) and not given.startswith("#"):
            return target
    return ""


def main() -> None:
    sys.setrecursionlimit(_DEEPEST_CALLS)
    markdown = markdown_of(sys.stdin.buffer.read(), *sys.argv[1:])
    sys.stdout.buffer.write(markdown.encode(errors="replace"))
