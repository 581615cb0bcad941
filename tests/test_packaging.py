import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]
SETUPTOOLS = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]
FOLDERS = {
    package: folder.parent
    for root, top in SETUPTOOLS["package-dir"].items()
    for folder in (ROOT / top).rglob("__init__.py")
    for package in [".".join([root, *folder.parent.relative_to(ROOT / top).parts])]
}


def test_every_package_is_listed():
    assert set(SETUPTOOLS["packages"]) == set(FOLDERS)


def test_every_data_file_is_shipped():
    patterns = ["*.py", *SETUPTOOLS["package-data"]["*"]]
    shipped = {path for folder in FOLDERS.values() for p in patterns for path in folder.glob(p)}
    present = {
        path
        for top in SETUPTOOLS["package-dir"].values()
        for path in (ROOT / top).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    assert present - shipped == set()


def test_the_server_starts_without_the_heavy_libraries():
    code = "import sys, greenroute.cli.server; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    heavy = {"sklearn", "numpy", "matplotlib", "ecologits", "google.genai", "alembic", "rattler"}
    assert heavy.isdisjoint(loaded.stdout.split())
