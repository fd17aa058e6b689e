"""schemathesis, on the served OpenAPI schema and a real server."""

import os
import subprocess
import sys
from pathlib import Path

from tests.support.raters import ScriptedRater
from tests.support.server import Installation, current_results
from tests.support.studies import NONSENSE, write_study

EXAMPLES = os.environ.get("EVALSITE_API_EXAMPLES", "10")
# Random paths find only 404s, so half of each run's values name things that exist.
CONFIGURATION = """
[dictionaries]
slugs = {{ values = ["study", "{draft}"] }}
numbers = {{ values = [1, 2, 9] }}
names = {{ values = ["r0001", "ben"] }}

[parameters]
"path.slug" = {{ dictionary = "slugs", probability = 0.95 }}
"path.number" = {{ dictionary = "numbers", probability = 0.7 }}
"path.id" = {{ dictionary = "numbers", probability = 0.7 }}
"path.name" = {{ dictionary = "names", probability = 0.7 }}
"""


def test_no_request_causes_a_server_error_or_leaves_the_schema(tmp_path):
    # Random model names must be refused here, and never looked up on the hub.
    evalsite = Installation(tmp_path, EVALSITE_MODELS="only/this-one", HF_HUB_OFFLINE="1")
    token = evalsite.json("user", "create", "ana")["token"]
    evalsite.json("user", "create", "ben")
    evalsite.json("study", "create", write_study(tmp_path, controls=[NONSENSE]))
    assert evalsite.run("spectacular", "--validate", "--fail-on-warn").returncode == 0
    with evalsite.serving(), evalsite.api(token) as api:
        ScriptedRater(f"{evalsite.url}/s/study/").do_all()
        current_results(api, "study")
        draft = api.post("studies/study/copy/").json()["slug"]
        (tmp_path / "schemathesis.toml").write_text(CONFIGURATION.format(draft=draft))

        result = subprocess.run(
            [
                *(Path(sys.executable).with_name("schemathesis"), "run", f"{evalsite.url}/api/v1/schema/"),
                *("--header", f"Authorization: Token {token}", "--seed", "1", "--max-examples", EXAMPLES),
                *("--phases", "fuzzing", "--no-color", "--suppress-health-check", "all"),
                *("--checks", "not_a_server_error,status_code_conformance,response_schema_conformance"),
            ],
            cwd=tmp_path,
            capture_output=True,
            text=True,
            env=evalsite.environment | {"NO_PROXY": "127.0.0.1"},
        )

        assert result.returncode == 0, result.stdout[-6000:] + evalsite.log[-6000:]
        assert api.get("studies/study/decisions/").json()["results"], "the requests never reached the study"
    assert "ERROR" not in evalsite.log
