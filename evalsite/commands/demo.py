"""`evalsite demo`: `serve`, with the example study and its report."""

import argparse
import sys

from evalsite.bootstrap import with_database
from evalsite.commands.serve import add_address

add_arguments = add_address


@with_database
def run(args: argparse.Namespace) -> None:
    from django.conf import settings
    from django.urls import reverse

    from annotations.domain.accounts import first_user
    from annotations.domain.addresses import rater_link, sign_in_link
    from annotations.domain.results import is_current, latest_results, refresh_results
    from evalsite.demo import demo_studies
    from evalsite.server import serve

    def prepare_and_announce() -> None:
        print("Preparing the example study…", file=sys.stderr)
        user = first_user()
        to_rate, simulated = demo_studies(user)
        if not is_current(simulated, latest_results(simulated)):
            refresh_results(simulated)
        results = sign_in_link(user, then=reverse("results", args=[simulated.slug]))
        print(f"Rate the example study:       {rater_link(to_rate)}")
        print(f"Results of simulated raters:  {results}")
        print("The second link signs you in, once. Ctrl-C stops the demo.")
        print(f"Its data is in {settings.HOME} (EVALSITE_HOME)", flush=True)

    serve(args.host, args.port, prepare_and_announce, processes=1)
