"""Where Ollama is, from the loose forms that people put in `OLLAMA_HOST`."""

import socket
from ipaddress import ip_address

import psutil
from yarl import URL

from greenroute.errors import SettingsError
from greenroute.settings import Settings

USUAL_PORT = 11434
USUAL_URL = f"http://127.0.0.1:{USUAL_PORT}"


def parse_address(text: str) -> URL:
    """Accept a bare host, a bare port, or the address that a server was told to listen on."""
    scheme, _, rest = text.strip("\"' \t").rpartition("://")
    if rest.isdigit():
        rest = f":{rest}"
    elif rest.count(":") > 1 and "[" not in rest and "@" not in rest:
        rest = f"[{rest}]"
    if rest.startswith(":"):
        rest = f"127.0.0.1{rest}"
    try:
        url = URL(f"{scheme or 'http'}://{rest}")
        if url.scheme not in ("http", "https") or not url.host or " " in url.host:
            raise ValueError("it needs http or https, and a host")
        if not scheme and url.explicit_port is None:
            url = url.with_port(USUAL_PORT)
    except ValueError as error:
        # The value itself is left out, since it may hold a password.
        raise SettingsError(
            f"GREENROUTE_OLLAMA_URL (or OLLAMA_HOST) is not an address: {error}. "
            f"It should look like {USUAL_URL}."
        ) from None
    if url.host in ("0.0.0.0", "::"):
        url = url.with_host("127.0.0.1")
    return url.with_path(url.path.rstrip("/").removesuffix("/v1").removesuffix("/api"))


def is_this_machine(url: URL) -> bool:
    host = url.host or ""
    try:
        if ip_address(host).is_loopback:
            return True
    except ValueError:
        return host in ("localhost", socket.gethostname().lower())
    return any(host == own.address for card in psutil.net_if_addrs().values() for own in card)


def is_own_address(url: URL, settings: Settings) -> bool:
    return url.port == settings.port and is_this_machine(url)


def configured_address(settings: Settings) -> URL | None:
    if settings.ollama_url is None:
        return None
    url = parse_address(settings.ollama_url)
    fix = f"Set GREENROUTE_OLLAMA_URL, which wins over OLLAMA_HOST, to Ollama's: {USUAL_URL}."
    if is_own_address(url, settings):
        raise SettingsError(f"{url.origin()} is GreenRoute's own address. {fix}")
    if f".{url.host}".endswith(".ollama.com"):
        raise SettingsError(f"{url.host} is a cloud service, so it can't be the local side. {fix}")
    return url
