"""Settings, URLs, the Celery app and the `evalsite` command."""
