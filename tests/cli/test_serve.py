import re
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import requests

SAMPLE = Path(__file__).parents[2] / "samples/Talk_page.wiki"


@pytest.mark.slow
def test_it_prints_its_address_serves_its_files_and_stops_when_told():
    command = [sys.executable, "-m", "threadrec", "serve", "--port", "0", SAMPLE]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+/", process.stdout.readline().decode())[0]
            with requests.Session() as session:
                session.trust_env = False
                assert "Talk_page.wiki" in session.get(url).text
                assert session.get(f"{url}static/app.js").ok
                opened = session.post(f"{url}open", params={"file": str(SAMPLE)}).json()
                assert opened["document"]["text"] == SAMPLE.read_text(encoding="utf-8")
        finally:
            process.terminate()
        assert process.stderr.read() == b""


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--url", "https://tools.example.org", SAMPLE], b"A hosted app touches no file"),
        (["absent.wiki"], b"absent.wiki: No such file"),
    ],
)
def test_what_cannot_be_served_is_refused_at_the_start(cli, arguments, message):
    result = cli("serve", *arguments)
    assert (result.returncode, message in result.stderr) == (2, True)


def test_a_port_that_is_taken_is_named(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = cli("serve", "--port", port)
    assert (result.returncode, f"127.0.0.1:{port}: ".encode() in result.stderr) == (2, True)
