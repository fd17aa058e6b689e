"""`evalsite user`: researcher accounts."""

import argparse

from evalsite.bootstrap import start_django
from evalsite.commands.output import add_json_option, report

_ACTIONS = {
    "create": "make an account, and print its API token and a sign-in link",
    "link": "print a new one-time sign-in link",
    "token": "replace an account's API token",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)
    for name, summary in _ACTIONS.items():
        action = actions.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        action.add_argument("name", metavar="NAME")
        if name == "create":
            action.add_argument("--email", default="", help="where a recovery link can be sent")
        add_json_option(action)


def run(args: argparse.Namespace) -> None:
    start_django()
    from annotations.domain.accounts import create_user, get_user, new_api_token
    from annotations.domain.addresses import sign_in_link

    user = create_user(args.name, args.email) if args.action == "create" else get_user(args.name)
    result, lines = {"name": user.username}, []
    if args.action != "link":
        result["token"] = new_api_token(user)
        lines.append(f"API token: {result['token']}")
    if args.action != "token":
        result["link"] = sign_in_link(user)
        lines.append(f"Sign in as {user.username}, once: {result['link']}")
    report(args, result, "\n".join(lines))
