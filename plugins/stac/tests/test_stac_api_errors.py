import base64

import pytest


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((401, {}, b"Unknown user"), "Unknown user. Check `headers`"),
        ((200, {}, b"<html>Welcome</html>"), "no STAC API"),
        ((301, {"location": "/moved"}, b""), "It points to /moved"),
    ],
)
def test_a_wrong_server_is_named_and_the_password_is_not(archive, make_relay, reply, message):
    relay = make_relay("")
    relay.handle = lambda request: reply
    archive.put("a")
    archive.publish_to(
        {"name": "stac_api", "url": relay.url.replace("//", "//me:p%40ssword@") + "/api"}
    )
    problem = archive.problem()
    assert message in problem
    assert "ssword" not in problem
    (request,) = relay.requests
    assert request.path == "/api/conformance"
    assert request.headers["authorization"] == f"Basic {base64.b64encode(b'me:p@ssword').decode()}"
