"""How fast masking is, and how much of real code it takes for secrets."""

import base64
import random
import sysconfig
import tempfile
import time
from pathlib import Path

from benchmarks.timing import row
from sigil_ledger.masking import Masker
from sigil_ledger.masking_key import digester

LINES = 2000
# Each is repeated with {n} a number and {r} random text.
KINDS = {
    "a log": "2026-03-01T10:00:{n} INFO auth: GET https://example.org/items/{n} 200 id={r}\n",
    "JSON": '{{"id": {n}, "title": "Item {n}", "author": "Ada", "tags": ["a", "b"], "r": "{r}"}},',
    "minified JS": "function f{n}(e,t){{for(var n=0;n<e.length;n++)t.push({{key:e[n].id}});"
    "return t.map(function(r){{return r.value*{n}}}).filter(Boolean).join(',')}}",
    "a lock file": '"resolved": "https://example.org/p/-/p-{n}.tgz",\n"integrity": "sha1-{r}",\n',
    "Base64": "{r}",
    "Russian and Chinese": "Строка номер {n} этого текста. 这是一个很长的文本。\n",
    ".env, a password in 10 lines": "SERVICE_{n}_HOST=db{n}.example.org\n" * 9
    + "DB_PASSWORD=x{r}\n",
    "YAML, a password in 10 lines": "  service_{n}: db{n}.example.org\n" * 9 + "  password: x{r}\n",
    "a password on every line": "DB_PASSWORD=hunter{n}\n",
    "nothing but names": "pwd=",
}


def run(full: bool) -> None:
    library = Path(sysconfig.get_path("stdlib"))
    paths = library.glob("**/*.py" if full else "*.py")
    code = [path.read_text(errors="replace") for path in paths if "site-packages" not in path.parts]
    with tempfile.TemporaryDirectory() as state_dir:
        masker = Masker(state_dir)
        _measure(masker, "Python's standard library", code)
        for name, form in KINDS.items():
            for lines in (LINES, 16 * LINES):
                _measure(masker, f"{name}, {lines // LINES}x", [_text(form, lines)])
        digest, started = digester(state_dir), time.process_time()
        for number in range(100_000):
            digest(f"hunter{number}")
        row("the keyed hash of one secret", f"{(time.process_time() - started) * 10:8.2f} µs")


def _text(form: str, repeats: int) -> str:
    noise = random.Random(1).randbytes
    return "".join(form.format(n=n, r=base64.b64encode(noise(18)).decode()) for n in range(repeats))


def _measure(masker: Masker, name: str, texts: list[str]) -> None:
    size = sum(len(text.encode()) for text in texts)
    masker.mask(texts[0][:10_000])  # Patterns are compiled at first use.
    started = time.process_time()
    secrets = sum(len(masker.secrets_in(text)) for text in texts)
    rate = size / (time.process_time() - started) / 1e6
    lines = sum(text.count("\n") for text in texts)
    row(name, f"{rate:8.1f} MB/s   {secrets:,} masked in {lines:,} lines")
