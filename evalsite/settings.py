"""Settings, all from the environment. docs/running.md lists the variables."""

import os
from pathlib import Path

from evalsite.environment import (
    data_home,
    database,
    email_port,
    log_level,
    public_address,
    redis_url,
    secret_key,
)

HOME = data_home()
SECRET_KEY = os.environ.get("EVALSITE_SECRET_KEY") or secret_key(HOME)
DEBUG = False

_address = public_address()
PUBLIC_URL = _address.geturl() if _address else ""
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]"]
if _address:
    ALLOWED_HOSTS.append(_address.netloc.removesuffix(f":{_address.port}"))
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = PUBLIC_URL.startswith("https:")
if _address and _address.scheme == "https":
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT, SECURE_SSL_HOST = True, _address.netloc
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
# Browsers share cookies between the ports of one host, where other Django sites may run.
SESSION_COOKIE_NAME = "evalsite_session"
CSRF_COOKIE_NAME = "evalsite_csrf"
CSRF_FAILURE_VIEW = "annotations.views.errors.stale_form"

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "rest_framework",
    "drf_spectacular",
    "annotations",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "evalsite.request_log.log_requests",
    "annotations.views.headers.safe_headers",
    "annotations.views.request_size.limit_size",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "annotations.views.errors.RefusalPages",
]
ROOT_URLCONF = "evalsite.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.jinja2.Jinja2",
        "DIRS": [Path(__file__).resolve().parent.parent / "templates"],
        "OPTIONS": {"environment": "annotations.views.templating.environment"},
    }
]
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"
DATA_UPLOAD_MAX_NUMBER_FIELDS = 50_000
DATA_UPLOAD_MAX_MEMORY_SIZE = 20_000_000
MOST_UPLOAD_BYTES = 1_000_000_000

_database = database(HOME)
if _database["ENGINE"].endswith("sqlite3"):
    _database["OPTIONS"] = {
        # Writers queue from the start of a transaction, and a commit is on disk before it returns.
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
    }
else:
    _database["OPTIONS"] = {"connect_timeout": 10} | _database.get("OPTIONS", {})
DATABASES = {"default": _database | {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

QUEUE_FOLDER = HOME / "queue"
CELERY_BROKER_URL = redis_url() or "filesystem://localhost"
if CELERY_BROKER_URL.startswith("filesystem:"):
    QUEUE_FOLDER.mkdir(exist_ok=True)
    CELERY_BROKER_TRANSPORT = "evalsite.file_queue:Transport"
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        "data_folder_in": str(QUEUE_FOLDER),
        "data_folder_out": str(QUEUE_FOLDER),
        "polling_interval": 0.1,
    }
else:
    # A request must not wait for Redis: its job is in the database, and is sent again.
    CELERY_BROKER_TRANSPORT_OPTIONS = {"max_retries": 0, "socket_connect_timeout": 2, "socket_timeout": 5}

MARKETS = {
    "prolific": "annotations.markets.prolific.Prolific",
    "panel": "annotations.markets.panel.Panel",
    "mturk": "annotations.markets.mturk.MTurk",
}
PAYERS = os.environ.get("EVALSITE_PAYERS", "").replace(",", " ").split()
SCORING_MODELS = [name.strip() for name in os.environ.get("EVALSITE_MODELS", "").split(",") if name.strip()]

LOGIN_URL = "sign_in"
LOGIN_REDIRECT_URL = "home"
LOGOUT_REDIRECT_URL = "sign_in"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
    {"NAME": "django.contrib.auth.password_validation.NumericPasswordValidator"},
]
EMAIL_HOST = os.environ.get("EMAIL_HOST", "")
EMAIL_PORT = email_port()
EMAIL_HOST_USER = os.environ.get("EMAIL_USER", "")
EMAIL_HOST_PASSWORD = os.environ.get("EMAIL_PASSWORD", "")
EMAIL_USE_SSL = EMAIL_PORT == 465
EMAIL_USE_TLS = not EMAIL_USE_SSL and EMAIL_HOST not in ("localhost", "127.0.0.1")
EMAIL_TIMEOUT = 20
DEFAULT_FROM_EMAIL = os.environ.get("EMAIL_FROM", EMAIL_HOST_USER or "evalsite@localhost")

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["annotations.api.authentication.TokenAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "annotations.api.errors.refusal_response",
    "UNICODE_JSON": False,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Evalsite",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "SCHEMA_PATH_PREFIX": "/api/v1/",
    "COMPONENT_SPLIT_REQUEST": True,
    "SERVE_INCLUDE_SCHEMA": False,
    "POSTPROCESSING_HOOKS": ["annotations.api.errors.describe_refusals"],
}

USE_I18N = False
USE_TZ = True
TIME_ZONE = "UTC"

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"()": "evalsite.logs.DiscreetFormatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "annotations": {"level": log_level()},
        "evalsite": {"level": log_level()},
        # Refused requests are normal, and so is a short queue under load.
        "django": {"level": "ERROR"},
        "waitress.queue": {"level": "ERROR"},
    },
}
