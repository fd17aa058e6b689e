"""The product's settings, with its data in a throwaway folder."""

import atexit
import os
import shutil
import tempfile

os.environ["EVALSITE_HOME"] = tempfile.mkdtemp(prefix="evalsite-tests-")
atexit.register(shutil.rmtree, os.environ["EVALSITE_HOME"], ignore_errors=True)
for name in ("EVALSITE_URL", "DATABASE_URL", "REDIS_URL", "EMAIL_HOST"):
    os.environ.pop(name, None)  # Tests must never reach a real installation.

from evalsite.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
