"""The service's answers, with a stand-in for the model."""

import json
from http.client import HTTPConnection
from urllib.parse import quote

import pytest

from alignkit import InputError
from alignkit.service import guards
from alignkit.service.guards import MOST_BYTES, Access

pytestmark = pytest.mark.xdist_group("service")
TOKEN = "0123456789abcdef"


def reconcile(client, batch):
    return client.post("/reconcile", data={"queries": json.dumps(batch)})


def test_the_manifest_leads_to_suggestions_and_previews(client):
    manifest = client.get("/reconcile").json()
    assert manifest["versions"] == ["0.2"]
    assert {"name", "identifierSpace", "schemaSpace", "defaultTypes"} <= manifest.keys()

    def suggested(kind, **asked):
        service = manifest["suggest"][kind]
        found = client.get(service["service_url"] + service["service_path"], params=asked)
        return [item["id"] for item in found.json()["result"]]

    assert suggested("entity", prefix="LEE") == ["c1", "c2"]
    assert suggested("entity", prefix="lee", cursor=1) == ["c2"]
    assert suggested("entity", prefix="(") == []
    assert suggested("property", prefix="ci") == ["city"]
    assert suggested("type", prefix="") == ["record"]

    page = client.get(manifest["preview"]["url"].replace("{{id}}", quote("a/b?c#d", safe="")))
    assert "&lt;script&gt;" in page.text and "&lt;img" in page.text
    assert "<script" not in page.text and "<img" not in page.text
    assert page.headers["content-security-policy"].startswith("default-src 'none'")
    assert client.get("/reconcile/preview?id=c3").status_code == 404


def test_a_batch_of_queries_with_properties(client):
    york = [{"pid": "city", "v": [{"id": "Q42462", "name": "York"}]}]
    batch = {
        "sure": {"query": "Ann Leeson", "type": "record", "properties": york},
        "torn": {"query": "Ann Lee", "properties": york, "limit": 1},
        "unnamed": {"properties": york},
        "none": {"query": ""},
        "id": {"query": "c1"},
    }
    answer = reconcile(client, batch).json()
    assert answer == client.get("/reconcile", params={"queries": json.dumps(batch)}).json()
    assert answer.pop("sure")["result"] == [
        {
            "id": "c2",
            "name": "Ann Leeson",
            "description": "York",
            "type": [{"id": "record", "name": "Record"}],
            "score": 100,
            "match": True,
            "features": [{"id": "city", "value": 1}, {"id": "name", "value": 1}],
        }
    ]
    assert {
        name: [(c["score"], c["match"]) for c in a["result"]] for name, a in answer.items()
    } == {
        "torn": [(50, False)],
        "unnamed": [(50, False)],
        "none": [],
        "id": [(100, False)],
    }


def test_lookup_takes_a_record_or_a_list(client):
    row = {"query": "1", "candidate": "c1", "confidence": 0.5, "fields": {"city": 1}}
    assert client.post("/lookup", json={"city": "Bath", "name": None}).json() == [row]
    records = [{}, {"id": 7, "city": "Bath"}, {"city": "Bath"}]
    assert client.post("/lookup", json=records).json() == [row | {"query": n} for n in "73"]


@pytest.mark.parametrize(
    ("path", "body", "status"),
    [
        ("/lookup", b"", 400),
        ("/lookup", b"\xff\xfe", 400),
        ("/lookup", b"[" * 100_000, 400),
        ("/lookup", b'{"name": "\\ud800"}', 400),
        ("/lookup", b'{"name": NaN}', 400),
        ("/lookup", b'{"nmae": "Ann"}', 400),
        ("/lookup", b'{"name": "%s"}' % (b"a" * 10_001), 400),
        ("/lookup?top=0", b"{}", 400),
        ("/lookup", b"[%s{}]" % (b"{}," * 100), 413),
        ("/lookup", b" " * (MOST_BYTES + 1), 413),
        ("/lookup", [b" " * MOST_BYTES, b"{}"], 413),  # in chunks, so of unknown length
        ("/reconcile", b"query=Ann", 400),
        ("/reconcile", b"queries=[]", 400),
        ("/reconcile", b'queries={"q": {}}', 400),
        ("/reconcile", b'queries={"q": {"query": "Ann", "limit": -1}}', 400),
        ("/reconcile", b'queries={"q": {"properties": [{"pid": "id", "v": 1}]}}', 400),
        ("/reconcile/preview", b"", 405),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_a_bad_request_is_refused_with_its_reason(client, path, body, status):
    answer = client.post(path, content=body)
    assert (answer.status_code, list(answer.json())) == (status, ["error"])


def test_a_request_that_never_ends_is_given_up(client, monkeypatch):
    monkeypatch.setattr(guards, "BODY_SECONDS", 0.01)
    connection = HTTPConnection("127.0.0.1", client.base_url.port)
    connection.request("POST", "/lookup", b"{", {"Content-Length": "2"})
    assert connection.getresponse().status == 408
    connection.close()


def test_only_known_hosts_and_origins_are_answered(client):
    for host, status in ("localhost:1", 200), ("lookup.example", 200), ("other.example", 400):
        assert client.get("/reconcile", headers={"Host": host}).status_code == status
    for origin in "http://127.0.0.1:3333", "https://refine.example":
        answer = client.post("/lookup", json={}, headers={"Origin": origin})
        assert answer.headers["access-control-allow-origin"] == origin
    for origin in "http://127.0.0.1:3334", "https://other.example", "null":
        answer = client.post("/lookup", json={}, headers={"Origin": origin})
        assert (answer.status_code, answer.headers.get("access-control-allow-origin")) == (
            403,
            None,
        )
    assert client.get("/reconcile?callback=f").text.startswith("{")  # JSONP would let anyone read


def test_a_token_guards_all_but_the_manifest(serving):
    client = serving(token=TOKEN)
    assert client.get("/reconcile").json()["authentication"]["name"] == "token"
    assert client.post("/lookup", json={}).status_code == 401
    for path in "?queries={}", "/preview?id=c1", "/suggest/entity?prefix=a":
        url = f"/reconcile{path}"
        assert client.get(url).status_code == client.get(f"{url}&token=é").status_code == 401
        assert client.get(f"{url}&token={TOKEN}").status_code == 200
        assert client.get(url, headers={"Authorization": f"Bearer {TOKEN}"}).status_code == 200


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"host": "0.0.0.0"}, "needs a token"),
        ({"host": "::", "token": "short"}, "needs a token"),
        ({"hosts": ["*"]}, "--allow-host"),
        ({"origins": ["*"]}, "--allow-origin"),
    ],
)
def test_open_access_is_refused_before_anything_listens(rules, message):
    with pytest.raises(InputError, match=message):
        Access(**rules)
