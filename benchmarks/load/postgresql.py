"""A new database for each measurement, so that none sees another's rows and nothing of yours is touched."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit


@contextmanager
def scratch_database(url: str) -> Iterator[str]:
    """Yield the URL of an empty database on the same server as `url`, and drop it afterwards."""
    import psycopg

    name = f"load_{secrets.token_hex(6)}"
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name} ENCODING 'UTF8' TEMPLATE template0")
        try:
            parts = urlsplit(url)
            yield f"{parts.scheme}://{parts.netloc}/{name}" + (f"?{parts.query}" if parts.query else "")
        finally:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")
