"""Every rule of a study. Views, the API, commands and Celery tasks only parse, call and report."""
