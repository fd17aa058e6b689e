from django.urls import URLResolver, get_resolver


def routes(patterns=None, prefix=""):
    """Every address pattern of the site and the API."""
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        if isinstance(pattern, URLResolver):
            yield from routes(pattern.url_patterns, prefix + str(pattern.pattern))
        else:
            yield prefix + str(pattern.pattern)
