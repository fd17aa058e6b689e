"""Scripted raters. They know only what a browser gets: the pages, their forms and a cookie."""

import httpx
from django.test import Client
from lxml import html

from tests.support.studies import careful


class Page:
    def __init__(self, response):
        self.status = response.status_code
        self.source = response.content.decode()
        self.tree = html.fromstring(self.source)

    @property
    def form(self):
        return next(iter(self.tree.xpath("//main//form/@id")), None)

    @property
    def texts(self):
        return [each.text_content() for each in self.tree.xpath("//p[@class='text']")]

    @property
    def errors(self):
        return [each.text_content() for each in self.tree.xpath("//p[@class='error'][not(@hidden)]")]

    @property
    def values(self):
        """What the browser would send if the form were submitted as it is."""
        return dict(self.tree.xpath("//main//form")[0].form_values())

    def filled(self, answer):
        answers = enumerate(map(answer, self.texts), start=1)
        return self.values | {
            f"{position}-{name}": value for position, given in answers for name, value in given.items()
        }

    def __contains__(self, text):
        return text in self.tree.text_content()


class ScriptedRater:
    """Over HTTP if the address has a host, and otherwise through Django's test client."""

    def __init__(self, address="/s/study/"):
        self.address = address
        over_http = address.startswith("http")
        self.client = (
            httpx.Client(follow_redirects=True, timeout=90, trust_env=False, verify=False)
            if over_http
            else Client()
        )
        self.options = {} if over_http else {"follow": True}
        self.page = None

    def _keep(self, response):
        self.page = Page(response)
        assert self.page.status == 200, self.page.source
        return self.page

    def get(self):
        return self._keep(self.client.get(self.address, **self.options))

    def post(self, data=None):
        return self._keep(self.client.post(self.address, data=data or {}, **self.options))

    def start(self):
        """Press the start button if there is one, and return the page that follows."""
        return self.post(self.page.values) if self.get().form == "start" else self.page

    def hand_in(self, answer=careful):
        return self.post(self.page.filled(answer))

    def do_task(self, answer=careful):
        assert self.start().form == "task", self.page.source
        return self.hand_in(answer)

    def do_all(self, answer=careful):
        done = 0
        while self.start().form == "task":
            self.hand_in(answer)
            done += 1
        return done
