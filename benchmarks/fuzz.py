"""Fuzz the project's parsers, guided by coverage. Needs `pip install atheris`.

    python -m benchmarks.fuzz [--seconds 20] [--seed 1] [PARSER…]
    python -m benchmarks.fuzz --stretch [PARSER…]

Anything but InputError is a finding, and so is a hang. A fuzzer's inputs are short, so `--stretch` looks for
time that grows too fast: it repeats one piece of a valid input many times. It needs no atheris.
"""

import argparse
import os
import re
import signal
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path

HANG_SECONDS = 2
STRETCHED_BYTES = 30_000


class Hang(BaseException):
    pass


class Findings:
    """Prints each fault once, by the line that raised it, and goes on."""

    def __init__(self, name, parser, folder):
        self.name, self.parser, self.folder = name, parser, folder
        self.places, self.inputs = set(), 0
        signal.signal(signal.SIGVTALRM, self._hang)

    def _hang(self, *_):
        raise Hang

    def __call__(self, data):
        self.inputs += 1
        try:
            signal.setitimer(signal.ITIMER_VIRTUAL, HANG_SECONDS)  # Processor time.
            self.parser.survives(data, self.folder)
        except (Exception, Hang) as error:
            frames = [each for each in traceback.extract_tb(error.__traceback__) if each.name != "_hang"]
            own = [
                each
                for each in frames
                if "site-packages" not in each.filename and "/lib/" not in each.filename
            ]
            if (place := (type(error).__name__, own[-1].filename, own[-1].lineno)) not in self.places:
                self.places.add(place)
                shown = re.sub(rb"(?s)(.{1,12}?)\1{20,}", rb"<\1 many times>", data)
                print("FOUND", self.name, *place, str(error)[:200], shown[:600], flush=True)
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def load_parsers():
    import django

    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    from tests.support import parsers

    return parsers


def fuzz(name, folder, seconds, seed):
    """libFuzzer ends the process itself."""
    import atheris

    with atheris.instrument_imports(include=["analysis", "annotations"]):
        parsers = load_parsers()
    corpus, words = folder / "corpus", folder / "words"
    corpus.mkdir()
    for number, data in enumerate(parsers.PARSERS[name].seeds):
        (corpus / str(number)).write_bytes(data)
    spelled = ("".join(f"\\x{byte:02x}" for byte in word) for word in parsers.AWKWARD if len(word) < 60)
    words.write_text("".join(f'"{word}"\n' for word in spelled))
    options = [f"-max_total_time={seconds}", f"-seed={seed}", f"-dict={words}", f"-artifact_prefix={folder}/"]
    findings = Findings(name, parsers.PARSERS[name], folder)
    atheris.Setup([name, str(corpus), *options], lambda data: findings(data))
    atheris.Fuzz()


def stretch(name, parser, folder):
    findings = Findings(name, parser, folder)
    for seed in parser.seeds[-3:]:
        tried = set()
        for piece in re.finditer(rb"(?s)\d+|[A-Za-z]+|.", seed):
            context = (seed[: piece.start()][-1:], piece[0][:1].isalpha() or piece[0])
            if context not in tried:
                tried.add(context)
                for unit in (piece[0], piece[0] + b" "):
                    repeated = unit * (STRETCHED_BYTES // len(unit))
                    findings(seed[: piece.start()] + repeated + b"?" + seed[piece.end() :])
    print(f"{name}: {findings.inputs:,} long inputs, {len(findings.places)} findings")
    return len(findings.places)


def supervise(name, folder, seconds, seed):
    command = [sys.executable, "-m", "benchmarks.fuzz", name, "--inside", folder]
    command += ["--seconds", str(seconds), "--seed", str(seed)]
    run = subprocess.run(command, env=os.environ | {"TMPDIR": folder}, capture_output=True, text=True)
    found = [line for line in run.stdout.splitlines() if line.startswith("FOUND")]
    if not (done := re.search(r"Done (\d+) runs", run.stderr)):
        found.append(run.stderr[-2000:])
    print(f"{name}: {int(done[1]) if done else 0:,} inputs, {len(found)} findings", *found, sep="\n")
    return len(found)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", metavar="PARSER")
    parser.add_argument("--seconds", type=int, default=20)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--stretch", action="store_true")
    parser.add_argument("--inside", type=Path, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.inside:
        fuzz(args.names[0], args.inside, args.seconds, args.seed)

    parsers, found = load_parsers().PARSERS, 0
    for name in args.names or parsers:
        with tempfile.TemporaryDirectory() as folder:
            if args.stretch:
                found += stretch(name, parsers[name], Path(folder))
            else:
                found += supervise(name, folder, args.seconds, args.seed)
    sys.exit(bool(found))


if __name__ == "__main__":
    main()
