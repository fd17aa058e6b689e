"""The product's settings, with its data in a throwaway folder."""

import atexit
import os
import shutil
import tempfile

os.environ["EVALSITE_HOME"] = tempfile.mkdtemp(prefix="evalsite-tests-")
atexit.register(shutil.rmtree, os.environ["EVALSITE_HOME"], ignore_errors=True)

SECRET_KEY = "tests"
