"""Run strict mypy on the source, laid out as it is installed.

mypy can't follow the mapping of training/, benchmark/ and migrations/ into the package.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

with tempfile.TemporaryDirectory() as folder:
    package = Path(folder, "greenroute")
    skip = shutil.ignore_patterns("__pycache__", "static", "data")
    shutil.copytree(ROOT / "greenroute", package, ignore=skip)
    for name in ("benchmark", "migrations", "training"):
        shutil.copytree(ROOT / name, package / name, ignore=skip)
    options = [f"--config-file={ROOT / 'pyproject.toml'}", f"--cache-dir={ROOT / '.mypy_cache'}"]
    mypy = subprocess.run([sys.executable, "-m", "mypy", *options, "greenroute"], cwd=folder)
sys.exit(mypy.returncode)
