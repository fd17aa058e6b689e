from django.urls import include, path

from annotations.views import errors

urlpatterns = [
    path("healthz", errors.health, name="health"),
    path("api/v1/", include("annotations.api.urls")),
    path("", include("annotations.urls")),
]

handler400 = errors.bad_request
handler404 = errors.not_found
handler500 = errors.server_error
