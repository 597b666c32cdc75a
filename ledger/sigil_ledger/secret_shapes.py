"""What well-known secrets look like.

Each pattern has a literal, so it is compiled only for text that holds that literal. Most open with
it, and are then found by fast search. None may scan one stretch of text from many starts.
"""

import re
from collections.abc import Iterator

SHORTEST_TOKEN = 20

Found = tuple[str, int, int]
"""A secret's kind, start and end."""

_ALNUM = "[A-Za-z0-9]"
_URL_SAFE = "[A-Za-z0-9_-]"
# Random text, as opposed to a name-made-of-words.
_RANDOM = r"[A-Z][a-z0-9]|[a-z][A-Z]|[0-9][A-Za-z]|[A-Za-z0-9]{20}"
# These end in a letter or digit and yet end a word: \n spelled out, %3D, a colour code.
_ESCAPES = (r"\\[nrt]", "%[0-9A-F]{2}", r"\[m", r"[\[;][0-9]m", r"[\[;][0-9]{2}m", r"\[K")

_KEY_LABEL = "[ A-Z0-9]{0,24}PRIVATE KEY(?: BLOCK)?-----"
_KEY_BODY = "[A-Za-z0-9+/]{40}"
_WHOLE_KEY = rf"(?s:(?!-----BEGIN ).){{0,20000}}?-----END {_KEY_LABEL}"
_CUT_OFF_KEY = r"(?:(?:[\s0-9:|>#\"',]|\\{1,2}[nr]){1,24}[A-Za-z0-9+/=]{16,}+)++"
_GAP_BACKWARDS = r"(?:[\s0-9:|>#\"',]|[nr]\\{1,2}){1,24}"
# The last line is short, and PGP adds a checksum.
_KEY_BACKWARDS = (
    rf"(?:{_GAP_BACKWARDS}[A-Za-z0-9+/=]{{1,80}}(?!\\)){{0,2}}"
    rf"(?:{_GAP_BACKWARDS}={{0,2}}[A-Za-z0-9+/]{{16,}}(?!\\))++"
)


class Shape:
    """`start` and then `rest` is a secret, if that also holds the pattern `evidence`.

    Where `rest` has a group, the group alone is the secret.
    """

    def __init__(
        self, kind: str, start: str, rest: str, *, evidence: str = "", never_after: str = ""
    ) -> None:
        self.kind = kind
        self.start = start
        self.evidence = evidence
        self.pattern = start.replace(".", r"\.") + _boundary(start, never_after) + rest

    def find(self, text: str) -> Iterator[Found]:
        for found in re.finditer(self.pattern, text):
            group = found.lastindex or 0
            if not self.evidence or re.search(self.evidence, found[group]):
                yield self.kind, *found.span(group)


class _KeyEnd(Shape):
    """What `tail` shows of a private key."""

    def find(self, text: str) -> Iterator[Found]:
        done = 0
        for label in re.finditer(self.pattern, text):
            body = re.match(_KEY_BACKWARDS, text[done : label.start()][::-1])
            if body and re.search(self.evidence, body[0]):
                yield self.kind, label.start() - body.end(), label.end()
            done = label.end()


class _PgpassLine(Shape):
    """`start` is its port or a wildcard, anywhere in the line."""

    def __init__(self, start: str) -> None:
        super().__init__("password", start, "", evidence=_LITERAL)
        self.pattern = (
            r"(?m)^\+?[\w.*/-]{1,255}+:(?:[0-9]{4,5}|\*):[\w.*-]{1,63}+:(?![0-9])[\w.@*-]{1,63}+:"
            r"(?!\[masked:)((?:[^\s:\\]|\\.){1,256}+)\r?$"
        )


def _boundary(start: str, never_after: str) -> str:
    if not never_after:
        return ""
    back = f".{{{len(start)}}}"
    after_escape = "|".join(f"(?<={escape}{back})" for escape in _ESCAPES)
    return f"(?:(?<!{never_after}{back})|{after_escape})"


TOKENS = (
    Shape(
        "private-key",
        "-----BEGIN ",
        f"{_KEY_LABEL}(?:{_WHOLE_KEY}|{_CUT_OFF_KEY})",
        evidence=_KEY_BODY,
    ),
    _KeyEnd("private-key", "-----END ", _KEY_LABEL, evidence=_KEY_BODY),
    Shape(
        "jwt",
        "eyJ",
        rf"{_URL_SAFE}{{8,}}+\.ey{_URL_SAFE}{{8,}}+\.{_URL_SAFE}*+",
        never_after=_URL_SAFE,
    ),
    Shape("anthropic", "sk-ant-", f"{_URL_SAFE}{{24,}}", evidence=_RANDOM, never_after=_ALNUM),
    Shape("openai", "sk-", f"{_URL_SAFE}{{32,}}", evidence=_RANDOM, never_after=_ALNUM),
    Shape("pypi", "pypi-AgE", f"{_URL_SAFE}{{50,}}"),
    Shape("github", "github_pat_", "[A-Za-z0-9_]{36,}", evidence=_RANDOM),
    Shape("github", "gh", f"[pousr]_{_ALNUM}{{36,}}"),
    Shape(
        "gitlab",
        "gl",
        rf"(?:pat|dt|rt|ptt|cbt|oas|soat|agent)-{_URL_SAFE}{{20,}}(?:\.[0-9a-z]{{2}}\.[0-9a-z]{{9}})?",
        evidence=_RANDOM,  # With a boundary, a row of these would take one pass each.
    ),
    Shape("aws", "AKIA", "[A-Z0-9]{16}(?![A-Z0-9])", never_after=_ALNUM),
    Shape("aws", "ASIA", "[A-Z0-9]{16}(?![A-Z0-9])", never_after=_ALNUM),
    Shape("slack", "xox", "[abcdeprs]-[0-9][A-Za-z0-9-]{14,}"),
    Shape("slack", "xapp-", "[0-9]-[A-Za-z0-9-]{20,}"),
    Shape("slack", "hooks.slack.com/", "(?:services|workflows|triggers)/[A-Za-z0-9/]{32,}"),
    Shape("google", "AIza", f"{_URL_SAFE}{{35,}}", never_after=_ALNUM),
    Shape("google", "GOCSPX-", f"{_URL_SAFE}{{24,}}"),
    Shape("google", "ya29.", f"[A-Za-z0-9_.-]{{29,}}{_URL_SAFE}", never_after=_ALNUM),
    Shape("stripe", "sk_", f"(?:live|test)_{_ALNUM}{{20,}}", never_after=_ALNUM),
    Shape("stripe", "rk_", f"(?:live|test)_{_ALNUM}{{20,}}", never_after=_ALNUM),
    Shape("stripe", "whsec_", f"{_ALNUM}{{32,}}"),
    Shape("npm", "npm_", f"{_ALNUM}{{36,}}", never_after=_ALNUM),
    Shape("hugging-face", "hf_", f"{_ALNUM}{{34,}}", never_after=_ALNUM),
)

_ONE_WORD = r"""([^\s"'`\\\[]{1,256}+)"""
# No variable, template or row of stars, and not the word that documentation puts in its place.
_LITERAL = r"\A(?![$<{*]|%[s(]|(?i:pass(?:word|wd)?|pwd?|secret|token|x+)\Z)"
_WITHIN_COMMAND = r"[^\n|;]{0,200}?"

# Secrets that are known by what stands before them.
CREDENTIALS = (
    Shape(
        "password",
        "://",
        r"""[^\s:/?#"'<>\[\]]{0,128}+:(?![0-9]{1,5}[/?#])([^\s/"'<>\[\]]{1,256})@(?=[\w\[$-])""",
        evidence=_LITERAL,
    ),
    *(
        Shape("token", start, r"([\w.~+/-]{12,}+=*)", evidence="[0-9].*[A-Za-z]|[a-z][A-Z].*[0-9]")
        for start in ("Bearer ", "bearer ", "ion: token ", "ion: Token ")
    ),
    Shape(
        "password",
        "Basic ",
        r"((?:[A-Za-z0-9+/]{4}){2,}+[A-Za-z0-9+/]{0,3}=*)(?![\w-])",
        evidence="[0-9=]|[a-z][A-Z]+[a-z]{1,2}[A-Z]",
    ),
    Shape(
        "password",
        "curl ",
        rf"""{_WITHIN_COMMAND}(?<= )(?:-u ?|--user[ =])["']?[\w.@+-]{{0,64}}+:{_ONE_WORD}""",
        evidence=_LITERAL,
    ),
    Shape(
        "password",
        "mysql",
        rf"""{_WITHIN_COMMAND} -p["']?{_ONE_WORD}""",
        evidence=_LITERAL,
    ),
    *(
        Shape(
            "password", start, rf"""{_WITHIN_COMMAND}(?<= )-p ["']?{_ONE_WORD}""", evidence=_LITERAL
        )
        for start in ("docker login ", "podman login ", "az login ")
    ),
    Shape("password", "assword>", r"([^\s<\[]{1,256}+)</", evidence=_LITERAL),
    *(
        Shape("cookie", start, r"""([\w.-]{1,64}+=[^\r\n"'`\\\[]{12,4096}+)""", evidence=_RANDOM)
        for start in ("Cookie: ", "cookie: ")
    ),
    Shape("password", "sshpass -p", rf""" ?["']?{_ONE_WORD}""", evidence=_LITERAL),
    Shape(
        "password",
        "machine ",
        r"\S{1,128}+\s{1,16}login \S{1,128}+\s{1,16}password ([^\s\[]{1,256}+)",
        evidence=_LITERAL,
    ),
    *map(_PgpassLine, (":5432:", ":5433:", ":6432:", ":*:")),
)
