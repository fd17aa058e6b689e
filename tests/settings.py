"""The product's settings, with its data in a throwaway folder."""

import atexit
import os
import shutil
import tempfile

os.environ["EVALSITE_HOME"] = tempfile.mkdtemp(prefix="evalsite-tests-")
atexit.register(shutil.rmtree, os.environ["EVALSITE_HOME"], ignore_errors=True)
# Tests must never reach a real installation or a real account. Port 9 on loopback takes no connections.
for name in list(os.environ):
    if name.startswith(
        ("AWS_", "PROLIFIC_", "EMAIL_", "EVALSITE_URL", "EVALSITE_PAYERS", "DATABASE_URL", "REDIS_URL")
    ):
        del os.environ[name]
os.environ.update(
    AWS_ACCESS_KEY_ID="dummy-key-id",
    AWS_SECRET_ACCESS_KEY="dummy-secret-key",
    AWS_EC2_METADATA_DISABLED="true",
    AWS_CONFIG_FILE=os.devnull,
    AWS_SHARED_CREDENTIALS_FILE=os.devnull,
    AWS_ENDPOINT_URL="http://127.0.0.1:9",
    PROLIFIC_API_URL="http://127.0.0.1:9/api/v1/",
    no_proxy="127.0.0.1,localhost",
)
_SERVICES = ("DATABASE_URL", "REDIS_URL")
for name in _SERVICES:  # From tests/on_services.py.
    os.environ[name] = os.environ.get(f"EVALSITE_TEST_{name}", "")

from evalsite.settings import *  # noqa: E402, F403

# Only this process uses them: the installations that tests start have databases of their own.
for name in _SERVICES:
    os.environ.pop(name, None)

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
