"""Studies that stop early, and simulated raters for them."""

from random import Random

from annotations.domain import work
from annotations.models import Job
from tests.support.studies import make_study


def early_rows(systems, sources):
    return [
        {"text": f"{system} says {source}", "system": system, "source": source}
        for source in range(sources)
        for system in systems
    ]


def early_study(folder, qualities, sources=600, **settings):
    usual = {"task": {"items": 8, "ratings": 3}, "stop_early": {"negligible": 0.1}}
    return make_study(folder, rows=early_rows(qualities, sources), **usual | settings)


def by_quality(qualities, seed=0):
    """Answers around each system's quality, and the lowest for nonsense."""
    random = Random(seed)

    def answer(text):
        if text.startswith("nonsense"):
            return {"quality": 1}
        mean = qualities[text.split()[0]] if qualities else 3
        return {"quality": min(5, max(1, round(random.gauss(mean, 0.9))))}

    return answer


def run_worker():
    """One turn of the periodic work, and the looks that are due. Returns whether there were any."""
    work.tick()
    due = list(Job.objects.filter(kind="round", state="queued").values_list("pk", flat=True))
    for job in due:
        work.run_job(job)
    assert not Job.objects.filter(kind="round").exists()
    return bool(due)
