"""The demo, from the checkout and from a wheel installed elsewhere."""

import shutil
import subprocess
import sys
import sysconfig
import venv

import httpx

from tests.needs import ROOT, program
from tests.support.raters import ScriptedRater
from tests.support.server import Installation

RIGHT = ["Spanish", "English", "Neither", "Spanish", "English", "Natural", "Unnatural"]


def install_wheel(folder):
    """Build a wheel from the tracked files and install it. Only dependencies come from this environment."""
    tracked = subprocess.run(
        [program("git"), "ls-files", "-z"], cwd=ROOT, capture_output=True, text=True, check=True
    )
    for name in filter(None, tracked.stdout.split("\0")):
        (folder / "source" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / "source" / name)
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run(
        [*pip, "wheel", "--no-deps", "--no-build-isolation", "-w", folder, folder / "source"], check=True
    )
    shutil.rmtree(folder / "source")
    venv.create(folder / "venv", symlinks=True)
    python = folder / "venv" / "bin" / "python"
    subprocess.run([*pip, "--python", python, "install", "--no-deps", *folder.glob("*.whl")], check=True)
    [packages] = (folder / "venv").glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    return python.with_name("evalsite")


def test_the_demo_works_from_a_wheel(tmp_path):
    evalsite = Installation(tmp_path, install_wheel(tmp_path))

    for _ in range(2):  # A second start finds the same two studies.
        with evalsite.serving("demo"), httpx.Client(follow_redirects=True, trust_env=False) as researcher:
            rater_link, results_link = evalsite.links
            rater = ScriptedRater(rater_link)
            assert "made-up examples" in rater.get()
            rater.post(
                rater.start().values | {f"{n}-answer": answer for n, answer in enumerate(RIGHT, start=1)}
            )
            assert len(rater.start().texts) == 10 and "Put it into English" in rater.page
            for address in rater.page.tree.xpath("//link/@href | //script/@src"):
                assert researcher.get(evalsite.url + address).status_code == 200
            report = researcher.get(results_link)
            assert (
                report.status_code == 200
                and "simulated raters" in report.text
                and "phrase-switch" in report.text
            )
            assert researcher.get(f"{evalsite.url}/new/").status_code == 200

    assert [study["state"] for study in evalsite.json("study", "list")["studies"]] == ["open", "complete"]
    assert (
        str(ROOT) not in evalsite.run("shell", "-c", "import annotations; print(annotations.__file__)").stdout
    )
