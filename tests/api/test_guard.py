import httpx
import openai
import pytest
from msgspec import structs

from greenroute.api.app import create_app
from greenroute.api.guard import MAX_BODY_BYTES
from greenroute.errors import SettingsError
from tests.api.samples import EASY, user

BODY = {"messages": user(EASY)}
ALLOWED = "https://chat.example.org"


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:8458", 200),
        ("LOCALHOST", 200),
        ("127.0.0.1", 200),
        ("[::1]:8458", 200),
        ("green.localhost", 200),
        ("host.docker.internal:8458", 200),
        ("chat.example.org", 200),
        ("other.example", 403),
        ("localhost.other.example", 403),
        ("127.0.0.1.other.example:8458", 403),
        ("", 403),
    ],
)
def test_without_a_key_only_this_machines_names_are_served(http, host, status):
    assert http.get("/health", headers={"Host": host}).status_code == status


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": f"{ALLOWED}.other.example"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
    ids=str,
)
def test_another_site_can_neither_drive_nor_read_the_service(http, headers):
    for method, path in (("POST", "/v1/route"), ("GET", "/v1/stats"), ("OPTIONS", "/api/chat")):
        reply = http.request(method, path, json=BODY, headers=headers)
        assert reply.status_code == 403
        assert "GREENROUTE_ALLOWED_ORIGINS" in reply.text
        assert "access-control-allow-origin" not in reply.headers


def test_the_page_itself_and_links_to_it_are_served(http, shared_server):
    assert http.post("/v1/route", json=BODY, headers={"Origin": shared_server}).status_code == 200
    assert http.get("/", headers={"Sec-Fetch-Site": "cross-site"}).status_code == 200


@pytest.mark.parametrize("origin", [ALLOWED, "app://obsidian.md", "vscode-webview://1a2b"])
def test_listed_sites_and_desktop_apps_get_cors(http, origin):
    asking = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "x-app"}
    preflight = http.options("/v1/route", headers={"Origin": origin} | asking)
    reply = http.post("/v1/route", json=BODY, headers={"Origin": origin})
    for response in (preflight, reply):
        assert response.status_code == 200
        assert response.headers["access-control-allow-origin"] == origin


def test_a_key_guards_all_but_the_page_and_health(serve):
    key = "a-key-of-our-own"
    url = serve(api_key=key, allowed_origins=(ALLOWED,))
    with httpx.Client(base_url=url, headers={"Host": "gateway.example"}) as http:
        assert [http.get(path).status_code for path in ("/", "/health")] == [200, 200]
        for path in ("/v1/models", "/api/tags", "/metrics", "/openapi.json", "/app/conversations"):
            assert http.get(path).status_code == 401
            assert http.get(path, headers={"Authorization": f"bearer {key}"}).status_code == 200
        preflight = {"Origin": ALLOWED, "Access-Control-Request-Method": "POST"}
        assert http.options("/v1/route", headers=preflight).status_code == 200

    with (
        openai.OpenAI(base_url=f"{url}/v1", api_key=f"{key}2") as client,
        pytest.raises(openai.AuthenticationError) as caught,
    ):
        client.models.list()
    assert key not in str(caught.value)


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "gateway.example"])
def test_an_app_for_other_machines_is_not_built_without_a_key(settings, host):
    with pytest.raises(SettingsError, match="GREENROUTE_API_KEY"):
        create_app(structs.replace(settings, host=host))


@pytest.mark.parametrize("states_its_length", [True, False])
def test_an_oversized_body_is_a_413(http, states_its_length):
    body = b" " * (MAX_BODY_BYTES + 1)
    reply = http.post("/api/chat", content=body if states_its_length else iter([body]))
    assert reply.status_code == 413
    assert "32 MiB" in reply.json()["error"]
