from base64 import b64encode

import pytest

from scanner_builtins.inputs.text_file import TextFile
from scanner_core import Unlisted, keep_secret, without_credentials
from scanner_core.cli import redact


@pytest.mark.parametrize(
    "name", ["temp_url_sig", "private_token", "api-key", "key", "authz", "jwt", "accessKey"]
)
def test_a_credential_leaves_the_query_and_other_values_stay(name):
    url = f"https://h/a?station_key=1&{name}=hunter22&bypass=2"
    assert without_credentials(url) == "https://h/a?station_key=1&bypass=2"


@pytest.mark.parametrize("user", ["", "a:", "ab:", "abc:"])
def test_a_password_that_is_echoed_in_base_64_is_hidden(user):
    keep_secret("sésame?>~77")
    assert redact(f"bad {b64encode(f'{user}sésame?>~77'.encode()).decode()} here") == "bad *** here"


def test_urls_that_differ_only_in_a_credential_do_not_merge(project):
    names = ["a?key=s3cr1", "a?key=s3cr2", "b", "b?jwt=s3cr3", "c?key=s3cr4", "c?key=s3cr4"]
    path = project.write("list.txt", "".join(f"https://h/{name}\n" for name in names))
    plain, clash, beside_plain, repeated = listed = list(TextFile(path=path).list(None))
    assert (plain.error, repeated.error, repeated.name) == (None, None, "https://h/c")
    assert "differ only in a credential" in clash.error
    assert beside_plain == Unlisted("https://h/b", clash.error)
    assert "s3cr" not in repr(listed)
