"""`evalsite user`: researcher accounts."""

import argparse
from functools import partial
from typing import TYPE_CHECKING

from evalsite.bootstrap import with_database
from evalsite.commands.output import add_action, report

if TYPE_CHECKING:
    from django.contrib.auth.models import User


def add_arguments(parser: argparse.ArgumentParser) -> None:
    action = partial(add_action, parser.add_subparsers(metavar="ACTION", required=True), slug=False)
    create = action("create", "make an account, and print its token and a sign-in link", _create)
    link = action("link", "print a new one-time sign-in link", _existing)
    token = action("token", "replace the token that an account's programs use", _existing)
    for each in (create, link, token):
        each.add_argument("name", metavar="NAME")
    create.add_argument("--email", default="", help="where a recovery link can be sent")
    action("list", "list the accounts, oldest first", _list)


@with_database
def run(args: argparse.Namespace) -> None:
    args.handler(args)


def _create(args: argparse.Namespace) -> None:
    from annotations.domain.accounts import create_user

    _give_access(args, create_user(args.name, args.email))


def _existing(args: argparse.Namespace) -> None:
    from annotations.domain.accounts import get_user

    _give_access(args, get_user(args.name))


def _give_access(args: argparse.Namespace, user: "User") -> None:
    from annotations.domain.accounts import new_api_token
    from annotations.domain.addresses import sign_in_link

    result, lines = {"name": user.username}, []
    if args.action != "link":
        result["token"] = new_api_token(user)
        lines.append(f"API token: {result['token']}")
    if args.action != "token":
        result["link"] = sign_in_link(user)
        lines.append(f"Sign in as {user.username}, once: {result['link']}")
    report(args, result, "\n".join(lines))


def _list(args: argparse.Namespace) -> None:
    from django.contrib.auth.models import User

    users = [{"name": each.username, "email": each.email} for each in User.objects.order_by("pk")]
    lines = [f"{each['name']:30} {each['email']}".rstrip() for each in users]
    report(args, {"users": users}, "\n".join(lines) or "There are no accounts yet.")
