"""Why a domain function said no, in words meant for the person who asked."""

from analysis.errors import InputError


class NotFound(InputError):
    """It does not exist, or it is not this person's to know about."""


class Forbidden(InputError):
    """They can see the study, but their role does not allow this."""


class Conflict(InputError):
    """The request is well formed, but the study is not in a state to take it."""


class TooOften(InputError):
    """It has been tried too many times of late."""
