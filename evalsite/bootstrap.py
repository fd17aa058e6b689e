"""Start Django for a command, creating or migrating the database first."""

import argparse
import fcntl
import os
from collections.abc import Callable
from functools import wraps

from analysis.errors import InputError

Run = Callable[[argparse.Namespace], None]


def with_database(run: Run) -> Run:
    """For a command's `run`: start Django first, and report an outage without a traceback."""

    @wraps(run)
    def started(args: argparse.Namespace) -> None:
        from django.db import Error

        from annotations.domain.outages import outage_behind

        try:
            start_django()
            run(args)
        except Error as error:
            if outage := outage_behind(error):
                raise InputError(f"Stopped, as {outage}. Run it again when that is mended.") from None
            raise

    return started


def start_django() -> None:
    import django

    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "evalsite.settings")
    django.setup()

    from django.conf import settings
    from django.core.management import call_command
    from django.db import DatabaseError, connection
    from django.db.migrations.executor import MigrationExecutor

    database = connection.settings_dict["NAME"]
    # Two commands that start together must not both migrate.
    with (settings.HOME / "migrate.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            executor = MigrationExecutor(connection)
        except DatabaseError as error:
            cause = str(error).partition("\n")[0]
            raise InputError(f"Cannot open the database {database}: {cause}") from None
        unknown = executor.loader.applied_migrations.keys() - executor.loader.disk_migrations.keys()
        if any(app == "annotations" for app, _ in unknown):
            raise InputError(f"The database {database} was last used by a newer Evalsite. Upgrade first.")
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, skip_checks=True)
