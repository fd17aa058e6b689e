"""Run tests on a throwaway PostgreSQL and Redis: `python -m tests.on_services PYTEST_ARGUMENTS`."""

import os
import subprocess
import sys

from tests.support.services import postgres, redis

if __name__ == "__main__":
    with postgres() as database, redis() as broker:
        services = {"EVALSITE_TEST_DATABASE_URL": database.url, "EVALSITE_TEST_REDIS_URL": broker.url}
        tests = subprocess.run([sys.executable, "-m", "pytest", *sys.argv[1:]], env=os.environ | services)
    sys.exit(tests.returncode)
