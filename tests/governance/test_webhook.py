import base64
import hmac
import json

import pytest

import wellkept
from tests.support.loopback import Loopback, QuietHandler


@pytest.fixture
def receiver():
    class Handler(QuietHandler):
        def do_POST(self):
            server.received.append((self.headers, self.rfile.read(int(self.headers["content-length"]))))
            self.send_response(server.status)
            self.end_headers()

    with Loopback(Handler) as server:
        server.received, server.status, server.url = [], 204, f"{server.url}/hook"
        yield server


def propose(store):
    guest = store.memory(user="ana")
    receipt = guest.share(guest.save("Zebrafinch").id, "workspace")
    store.wait()
    return receipt


def test_reviewers_get_a_signed_notice_with_no_text(keyword_store, receiver):
    secret = keyword_store.admin.set_webhook(receiver.url)
    receipt = propose(keyword_store)
    ((headers, body),) = receiver.received
    signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
    expected = hmac.digest(base64.b64decode(secret.removeprefix("whsec_")), signed, "sha256")
    assert headers["webhook-signature"] == "v1," + base64.b64encode(expected).decode()
    data = json.loads(body)["data"]
    assert (data["proposal"], data["waiting"], data["reviewers"]) == (receipt.proposal, 1, ["owner"])
    assert b"Zebrafinch" not in body and secret not in str(keyword_store.admin.configuration())


def test_a_failed_delivery_shows_and_can_be_retried(keyword_store, receiver):
    keyword_store.admin.set_webhook(receiver.url)
    receiver.status = 503
    propose(keyword_store)
    (job,) = keyword_store.admin.jobs(state="failed")
    assert "503" in job.error and len(receiver.received) == 3
    receiver.status = 200
    keyword_store.admin.retry_job(job.id)
    keyword_store.wait()
    assert keyword_store.admin.jobs(state="failed") == [] and len(receiver.received) == 4


def test_an_organizations_administrator_cannot_aim_it_at_the_servers_network(keyword_store, receiver):
    keyword_store.admin.invite("root", admin=True)
    admin = keyword_store.memory(user="root").admin
    with pytest.raises(wellkept.Invalid, match="https"):
        admin.set_webhook(receiver.url)
    admin.set_webhook(receiver.url.replace("http:", "https:"))
    propose(keyword_store)
    assert "not a public address" in admin.jobs(state="failed")[0].error
