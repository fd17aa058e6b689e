"""The REST API under /api/v1/. It calls the same domain functions as the site and the commands."""
