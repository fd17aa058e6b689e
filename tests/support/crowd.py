"""Simulated workers and participants for the fake marketplaces."""

from types import SimpleNamespace

from annotations.domain.campaigns import accept_offer, make_offer
from annotations.domain.syncing import sync
from tests.fakes.tunnel import HOST
from tests.support.raters import Page, ScriptedRater
from tests.support.studies import careful

PAY = {"reward": "0.25"}


def publish(study, market, **options):
    offer = make_offer(study, market, **options)
    accept_offer(study, offer, offer.acceptance, None)
    return sync(study)


def hit_page(mturk, hit):
    return Page(SimpleNamespace(status_code=200, content=mturk.hits[hit]["page"].encode()))


def work_on_hits(mturk, worker, answer=careful, most=None):
    """Do every HIT that is open to this worker, or the first few. Returns the assignments' ids."""
    done = []
    for hit in list(mturk.hits):
        if len(done) != most and mturk.may_accept(worker, hit):
            done.append(mturk.accept(worker, hit))
            mturk.submit(done[-1], hit_page(mturk, hit).filled(answer))
    return done


def arrive(link):
    """Follow a marketplace's link to the personal one that it leads to."""
    rater = ScriptedRater(link.removeprefix(f"https://{HOST}"))
    rater.address = rater.client.get(rater.address)["Location"]
    return rater


def completion_code(rater):
    return rater.page.tree.get_element_by_id("completion-code").text


def do_sitting(prolific, answer=careful, minutes_ago=5):
    submission, link = prolific.enter(minutes_ago)
    rater = arrive(link)
    submission["tasks"] = rater.do_all(answer)
    prolific.complete(submission, completion_code(rater))
    return submission
