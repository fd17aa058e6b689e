"""Times the researcher's site and the API."""
