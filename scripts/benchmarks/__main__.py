import argparse
import os
import platform
import sys
from importlib import import_module
from pkgutil import iter_modules

_SHARED = ("terminal", "timing")
_MODULES = (module.name for module in iter_modules([os.path.dirname(__file__)]))
GROUPS = [name for name in _MODULES if name[0] != "_" and name not in _SHARED]

parser = argparse.ArgumentParser("scripts/bench")
parser.add_argument("--full", action="store_true", help="add the sizes that take minutes")
parser.add_argument("groups", nargs="*", metavar="GROUP", help=", ".join(GROUPS))
arguments = parser.parse_args()
if unknown := set(arguments.groups) - set(GROUPS):
    parser.error(f"no group is called {unknown.pop()}; there are {', '.join(GROUPS)}")
# The children must import the installed package alone, as they do for a user.
del os.environ["PYTHONPATH"]
print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, {sys.version.split()[0]}")
for group in arguments.groups or GROUPS:
    print(f"\n{group}")
    import_module(f"benchmarks.{group}").run(arguments.full)
