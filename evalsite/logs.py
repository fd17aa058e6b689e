"""Log lines that say what failed and where, without addresses, secrets or what anyone wrote."""

import ipaddress
import logging
import re
import traceback

from annotations.domain.outages import causes, outage_behind

# These put paths, which may be secret links, and visitors' headers into their messages.
_QUOTING_REQUESTS = ("django.request", "django.security", "waitress")
_PLACEHOLDER = re.compile(r"%[srd]")
_URL_SECRETS = re.compile(r"(?<=://)[^/\s]*@|(?<=\w)\?\w+=\S*")
_ADDRESS_LIKE = re.compile(r"\b\d{1,3}(?:\.\d{1,3}){3}\b|(?<![\w:])[0-9a-f]*(?::[0-9a-f]*){2,7}(?![\w:])")


def route_of(request: object) -> str:
    """A request as its method and URL pattern, such as `POST /s/<slug:slug>/`."""
    match = getattr(request, "resolver_match", None)
    return f"{getattr(request, 'method', '')} {f'/{match.route}' if match else '(no route)'}"


class DiscreetFormatter(logging.Formatter):
    """An exception is shown by its type and place, as its message may quote the data that it choked on."""

    def format(self, record: logging.LogRecord) -> str:
        errors = list(causes(record.exc_info[1] if record.exc_info else None))
        lines = [_message(record, errors)]
        if errors and (outage := outage_behind(errors[0])):
            lines[0] += f": {outage}"
        else:
            for error in reversed(errors):
                frames = "".join(traceback.format_tb(error.__traceback__))
                lines.append(f"Traceback (most recent call last):\n{frames}{_named(error)}")
        text = _ADDRESS_LIKE.sub(_unless_address, _URL_SECRETS.sub("", "\n".join(lines)))
        return f"{self.formatTime(record)} {record.levelname} {record.name}: {text}"


def _message(record: logging.LogRecord, errors: list[BaseException]) -> str:
    if hasattr(record, "request"):
        return f"{route_of(record.request)} answered {getattr(record, 'status_code', 'with an error')}"
    if record.name.startswith(_QUOTING_REQUESTS):
        return _PLACEHOLDER.sub("…", str(record.msg)).partition(" /")[0]
    message = record.getMessage()
    for error in errors:  # Celery repeats the exception in its message.
        for quoted in filter(None, (repr(error), str(error))):
            message = message.replace(quoted, _named(error))
    return message


def _named(error: BaseException) -> str:
    name = f"{type(error).__module__}.{type(error).__qualname__}".removeprefix("builtins.")
    if isinstance(error, OSError) and error.strerror:
        return f"{name}: {error.strerror}"
    return f"{name}: {error}" if isinstance(error, AttributeError | ImportError | NameError) else name


def _unless_address(match: re.Match[str]) -> str:
    try:
        ipaddress.ip_address(match[0])
    except ValueError:
        return match[0]
    return "[address]"
