"""A public installation behind the nginx configuration in deploy/."""

import re
import socket
import ssl
import subprocess
from contextlib import contextmanager

import httpx
import trustme

from tests.needs import ROOT, program
from tests.support.deployment import deployment
from tests.support.raters import ScriptedRater
from tests.support.server import Installation, free_port, wait_for
from tests.support.studies import write_study

_TEMPORARY = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")


@contextmanager
def nginx(folder, http, https, upstream):
    """Yields the context that trusts its certificate."""
    authority, trust = trustme.CA(), ssl.create_default_context()
    authority.configure_trust(trust)
    authority.issue_cert("localhost").private_key_and_cert_chain_pem.write_to_path(folder / "site.pem")
    site = re.sub(
        r"/etc/letsencrypt/\S+pem", str(folder / "site.pem"), (ROOT / "deploy/nginx.conf").read_text()
    )
    for shipped, here in {
        "listen 80": f"listen 127.0.0.1:{http}",
        "listen 443": f"listen 127.0.0.1:{https}",
        "127.0.0.1:8000;": f"127.0.0.1:{upstream};",
        "https://ratings.example.org": f"https://localhost:{https}",
    }.items():
        site = site.replace(shipped, here)
    paths = "".join(f"{kind}_temp_path {folder}/{kind};" for kind in _TEMPORARY)
    main = f"daemon off; master_process off; pid {folder}/nginx.pid; events {{}} http {{{paths}\n{site}}}"
    (folder / "nginx.conf").write_text(main)
    process = subprocess.Popen(
        [program("nginx", "/usr/sbin/nginx"), "-e", "stderr", "-c", folder / "nginx.conf"]
    )

    def listening():
        assert process.poll() is None
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", https)) == 0

    try:
        wait_for(listening)
        yield trust
    finally:
        process.terminate()
        process.wait(30)


def test_a_public_address_passes_djangos_deployment_checks(tmp_path):
    evalsite = Installation(tmp_path, EVALSITE_URL="https://ratings.example.org")

    checked = evalsite.run("check", "--deploy", "--fail-level", "WARNING")

    assert "no issues (0 silenced)" in checked.stdout, checked.stderr


def test_raters_and_researchers_work_through_nginx_and_the_log_names_nobody(tmp_path):
    http, https = free_port(), free_port()
    public = f"https://localhost:{https}"
    with (
        deployment(tmp_path, "sqlite", EVALSITE_URL=public, EVALSITE_LOG="info") as site,
        nginx(tmp_path, http, https, site.port) as trust,
        httpx.Client(verify=trust, trust_env=False, follow_redirects=True, timeout=60) as browser,
    ):
        site.json("study", "create", write_study(tmp_path))
        site.start_web()
        link = wait_for(lambda: re.search(r"https://\S+/sign-in/(\S+)/", site.log))

        welcome = browser.get(f"http://localhost:{http}/s/study/")
        assert welcome.url == f"{public}/s/study/" and "; Secure" in welcome.headers["Set-Cookie"]
        assert "max-age=31536000" in welcome.headers["Strict-Transport-Security"]
        assert welcome.headers["Content-Security-Policy"].startswith("default-src 'none'; script-src 'self';")
        assert ScriptedRater(f"{public}/s/study/").do_all() == 2

        assert "A study" in browser.get(link[0]).text
        form = {"csrfmiddlewaretoken": browser.cookies["evalsite_csrf"]}
        signed_out = browser.post(f"{public}/sign-out/", data=form, headers={"Origin": public})
        assert signed_out.url == f"{public}/sign-in/"

        plain = browser.get(f"{site.url}/", headers={"X-Forwarded-Proto": "http"}, follow_redirects=False)
        assert plain.headers["Location"] == f"{public}/"
        assert browser.get(f"{site.url}/", headers={"Host": "192.0.2.7"}).status_code == 400

    logged = site.log.partition(link[0])[2]
    assert "GET /sign-in/<slug:secret>/ answered 302" in logged
    assert not [private for private in (link[1], "127.0.0.1", "192.0.2.7") if private in logged]
