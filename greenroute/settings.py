"""Settings, from flags, the environment and `config.toml` in the data folder, in that order."""

import os
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct
from platformdirs import user_data_path

from greenroute.errors import SettingsError
from greenroute.footprint.accounting import DEFAULT_GRID_INTENSITY, DEFAULT_WATTS

Count = Annotated[int, Meta(ge=1)]
Amount = Annotated[float, Meta(ge=0, le=1e9)]
Seconds = Annotated[float, Meta(gt=0, le=1e9)]

# Names that other programs already use; GreenRoute's own win over them.
_SHARED_VARIABLES = {"ollama_url": "OLLAMA_HOST", "gemini_api_key": "GEMINI_API_KEY"}


class Settings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Each field is `GREENROUTE_<NAME>` in the environment; docs/settings.md explains them."""

    home: Path
    database_url: str | None = None

    host: str = "127.0.0.1"
    port: Annotated[int, Meta(ge=0, le=65535)] = 8458
    api_key: str | None = None
    allowed_origins: tuple[str, ...] = ()

    ollama_url: str | None = None
    local_model: str | None = None
    setup: bool = True
    context_tokens: Annotated[int, Meta(ge=256)] = 4096
    local_max_tokens: Count = 1024
    keep_warm_seconds: Seconds = 1800
    stall_seconds: Seconds = 30

    gemini_api_key: str | None = None
    gemini_base_url: str | None = None
    cloud_model: str = "gemini-3.5-flash-lite"
    image_model: str = "gemini-nano-banana-2.1"
    judge_model: str = "gemma-4-31b-it"
    daily_cloud_budget: Annotated[int, Meta(ge=0)] | None = None

    scorer: Literal["rules", "learned"] = "rules"
    max_input_tokens: Count = 1500
    quality_target: Annotated[float, Meta(gt=0, lt=1)] = 0.75
    answer_check: bool = True
    hold_seconds: Amount = 5
    max_wait_seconds: Amount = 20

    low_spec: bool = False
    local_watts: Amount | None = None
    grid_intensity: Amount = DEFAULT_GRID_INTENSITY

    private_patterns: tuple[str, ...] = ()
    store_text: bool = True
    retention_days: Count | None = None

    def __repr__(self) -> str:
        # The default would print the keys into tracebacks and logs.
        return f"Settings(home={str(self.home)!r})"

    @property
    def assumed_watts(self) -> float:
        """The local draw to charge where none was measured."""
        return DEFAULT_WATTS if self.local_watts is None else self.local_watts

    def make_home(self) -> Path:
        """The data folder, closed to other users because it holds their prompts."""
        try:
            self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.home.chmod(0o700)
        except OSError as error:
            raise SettingsError(
                f"The data folder {self.home} can't be used: {error.strerror}. "
                "Set GREENROUTE_HOME to a folder of your own."
            ) from error
        return self.home


def load_settings(**flags: Any) -> Settings:
    """Read the settings. A flag that is None was not given."""
    given = _from_environment() | {name: v for name, v in flags.items() if v is not None}
    home = Path(given.pop("home", None) or user_data_path("greenroute", appauthor=False))
    home = home.expanduser().absolute()
    config = home / "config.toml"
    try:
        values = _from_file(config) | given | {"home": home}
        return msgspec.convert(values, Settings, strict=False)
    except msgspec.ValidationError as error:
        problem, _, name = str(error).partition(" - at `$.")
        name = name.rstrip("`").partition("[")[0]
        where = f"{name} (GREENROUTE_{name.upper()})" if name in given else f"{name} in {config}"
        raise SettingsError(f"Bad setting {where.strip()}: {problem}.") from None


def _from_environment() -> dict[str, Any]:
    values: dict[str, Any] = {}
    for field in msgspec.structs.fields(Settings):
        own = os.environ.get(f"GREENROUTE_{field.name.upper()}", "").strip()
        value = own or os.environ.get(_SHARED_VARIABLES.get(field.name, ""), "").strip()
        if not value:
            continue
        if field.type is bool:
            word = value.lower()
            values[field.name] = {"yes": True, "on": True, "no": False, "off": False}.get(
                word, word
            )
        elif field.name == "private_patterns":
            values[field.name] = value.splitlines()  # a pattern may hold commas and spaces
        elif field.name == "allowed_origins":
            values[field.name] = value.replace(",", " ").split()
        else:
            values[field.name] = value
    return values


def _from_file(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        raise SettingsError(f"Can't read {path}: {error}") from None
