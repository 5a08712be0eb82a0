"""With Debian's GnuTLS libcurl, a request goes with all its credentials or not at all."""

import pytest

from harness.login import encoded
from harness.program import ROOT

UNCHECKED = {"certificate-authority-data": None, "insecure-skip-tls-verify": True}


@pytest.fixture(autouse=True)
def with_gnutls(rolltop):
    rolltop.path = ROOT / "build/asan/rolltop-gnutls"


def refusal(rolltop, gateway):
    err = rolltop("status", code=4).err
    assert "GnuTLS" in err and "built with OpenSSL" in err
    assert gateway.requests("") == []
    return err


def test_an_authority_that_it_would_drop(gateway, login, rolltop):
    login.write(cluster={"server": gateway.url})
    assert "CURLOPT_CAINFO_BLOB" in refusal(rolltop, gateway)


def test_a_client_certificate_that_it_would_ignore(gateway, login, rolltop):
    certificate, key = map(encoded, login.certificate("me"))
    user = {"client-certificate-data": certificate, "client-key-data": key}
    login.write(user, {"server": gateway.url, **UNCHECKED})
    assert "client certificate" in refusal(rolltop, gateway)


def test_a_token_alone_works(gateway, login):
    login.write(cluster={"server": gateway.url, **UNCHECKED})
    login.rolltop_works()
    assert gateway.requests("")
