"""HTTP sessions for hosts beyond this machine."""

from urllib.request import getproxies, proxy_bypass

import aiohttp
from yarl import URL

from greenroute.providers.address import is_this_machine


def web_session(url: URL) -> aiohttp.ClientSession:
    """A session that uses the system's proxy, unless `url` is on this machine.

    The proxy is looked up once. aiohttp's `trust_env` would do it in a thread on every request.
    """
    direct = is_this_machine(url) or proxy_bypass(url.host or "")
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0),
        cookie_jar=aiohttp.DummyCookieJar(),
        proxy=None if direct else getproxies().get(url.scheme),
    )
