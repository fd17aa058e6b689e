"""What the API's views share: the way in to a study, reading a request, and paging."""

from typing import Any, ClassVar

from django.contrib.auth.models import User
from django.db.models import QuerySet
from drf_spectacular.utils import inline_serializer
from rest_framework import serializers
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotations.domain.sharing import Role, member
from annotations.models import Study
from annotations.views.paging import Page, page_of

Shape = type[serializers.Serializer[Any]]


class _AlwaysAnswer(DefaultContentNegotiation):
    """Each route has one format, so a download is not refused for what the client says that it accepts."""

    def select_renderer(self, request: Request, renderers: Any, format_suffix: Any = None) -> Any:
        return renderers[0], renderers[0].media_type


class View(APIView):
    content_negotiation_class = _AlwaysAnswer

    @property
    def user(self) -> User:
        assert isinstance(self.request.user, User)
        return self.request.user

    def sent(self, shape: Shape) -> Any:
        return _checked(shape, self.request.data)

    def asked(self, shape: Shape) -> Any:
        return _checked(shape, self.request.query_params.dict())

    def shown(self, shape: Shape, thing: Any, *, many: bool = False) -> Any:
        return shape(thing, many=many, context={"view": self}).data

    def reply(self, shape: Shape, thing: Any, status: int = 200, *, many: bool = False) -> Response:
        return Response(self.shown(shape, thing, many=many), status=status)

    def paged(self, shape: Shape, rows: QuerySet[Any], key: str = "pk") -> Response:
        page = page_of(self.request, rows, key, self.asked(PageQuery)["limit"])
        return self.page_response(page, self.shown(shape, page.rows, many=True))

    def page_response(self, page: Page[Any], results: Any) -> Response:
        links = {"next": page.next, "previous": page.previous}
        absolute = {name: link and self.request.build_absolute_uri(link) for name, link in links.items()}
        return Response(absolute | {"results": results})


class StudyView(View):
    """A route below /studies/<slug>/. Its methods do not take the slug: they have `self.study`."""

    reading_needs: ClassVar[Role] = Role.VIEWER
    changing_needs: ClassVar[Role] = Role.EDITOR
    study: Study

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self.require(self.reading_needs if request.method in SAFE_METHODS else self.changing_needs)

    def require(self, role: Role) -> None:
        self.study = member(self.user, self.slug, role).study

    def dispatch(self, request: Any, *args: Any, **kwargs: Any) -> Any:
        self.slug = kwargs.pop("slug")
        return super().dispatch(request, *args, **kwargs)


def _checked(shape: Shape, data: Any) -> Any:
    serializer = shape(data=data)
    serializer.is_valid(raise_exception=True)
    return serializer.validated_data


class PageQuery(serializers.Serializer[Any]):
    limit = serializers.IntegerField(min_value=1, max_value=1000, default=100)
    after = serializers.IntegerField(min_value=0, required=False, help_text="Taken from `next`.")
    before = serializers.IntegerField(min_value=0, required=False, help_text="Taken from `previous`.")


def page_shape(name: str, results: Any) -> Any:
    links = {link: serializers.CharField(allow_null=True) for link in ("next", "previous")}
    return inline_serializer(f"{name}Page", {**links, "results": results})


def page_of_shape(shape: Shape) -> Any:
    return page_shape(shape.__name__, shape(many=True))
