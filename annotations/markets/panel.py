"""Any other panel: the rater's id comes in the link, and the researcher pays from the payment sheet."""

from collections.abc import Mapping
from datetime import timedelta
from urllib.parse import quote

from django.db.models import Q
from django.utils import timezone

from analysis.errors import InputError
from annotations.domain.addresses import rater_link
from annotations.domain.errors import Conflict, NotFound
from annotations.domain.ledger import Action, OverCap, Result, booking
from annotations.domain.marketplace import Exit, Marketplace, Price
from annotations.domain.money import cents
from annotations.domain.offers import next_task
from annotations.domain.rounds.releasing import can_release_for
from annotations.domain.sittings import affordable
from annotations.domain.submissions import handed_in, is_erased, rater_with_id, submission_with_id
from annotations.markets.public_address import require_reachable
from annotations.models import Submission

ABANDONED_AFTER = timedelta(days=1)


class Panel(Marketplace):
    label = "Another panel"
    notice = "Evalsite cannot check a panel's ids, and sends no money: pay from the payment sheet."
    uses_credentials = False
    pays_by_task = True

    def actions(self) -> Mapping[str, Action]:
        return {"bonus": Action(lambda entry: {}, done=self.after_bonus)}

    def price(self) -> Price:
        require_reachable()
        reward, places = cents(self.study.definition.pay.reward), self.study.most_places
        return Price(places, 1, reward, places * reward, None)

    def publish(self) -> None:
        if next_task(self.study, None) and not affordable(self.campaign):
            raise OverCap(
                "The spending cap is reached, so no more tasks are handed out. Raise it and publish again."
            )

    def close(self) -> None:
        """`arrive` turns newcomers away by itself."""

    def progress(self) -> bool:
        working = self.campaign.submissions.filter(status=Submission.Status.WORKING)
        for sitting in working.filter(~Q(ending="") | Q(started_at__lt=timezone.now() - ABANDONED_AFTER)):
            with booking(self.campaign):
                sitting.refresh_from_db()
                sitting.cost = self.reward_for(sitting, handed_in(sitting).count())
                sitting.ending = sitting.ending or Submission.Ending.COMPLETE
                self.observe(sitting, Submission.Status.WAITING)
        return working.exists()

    def pay(self, submission: Submission) -> None:
        """It goes on the payment sheet."""

    def reject(self, submission: Submission, params: Result) -> None:
        """It comes off the payment sheet."""

    def status_of(self, submission: Submission) -> str:
        return submission.status

    def reward_for(self, submission: Submission, tasks: int) -> int:
        return self.campaign.reward * tasks

    def arrive(self, query: Mapping[str, str]) -> Submission:
        panel_id = query.get(self.study.definition.panel.id_parameter, "").strip()
        if not panel_id:
            raise NotFound("There is no such study.")
        # A placeholder that the panel did not fill in would make everyone one rater.
        if len(panel_id) > 200 or not panel_id.isprintable() or set(panel_id) & set("{}[]<>%$"):
            raise InputError("This link does not hold your id. Please open the study from your panel's site.")
        with booking(self.campaign):
            if sitting := submission_with_id(self.campaign, panel_id):
                if is_erased(sitting):
                    raise Conflict(self.study.definition.wording.withdrawn)
                return sitting
            has_work = self.study.state == "open" and bool(
                next_task(self.study, None) or can_release_for(self.study, None)
            )
            if not has_work or not affordable(self.campaign):
                words = self.study.definition.wording
                raise Conflict(words.finished if self.study.state == "complete" else words.come_back)
            return self.campaign.submissions.create(
                rater=rater_with_id(self.study, panel_id), remote_id=panel_id, cost=0
            )

    def way_out(self, sitting: Submission, ending: str) -> Exit | None:
        panel = self.study.definition.panel
        if ending == Submission.Ending.COMPLETE:
            code, address = self._code, panel.redirect
        elif ending == Submission.Ending.SCREENED_OUT:
            code, address = panel.screen_out_code, panel.screen_out_redirect
        else:
            return None
        return Exit(code, address.replace("{id}", quote(sitting.remote_id, safe="")), automatic=not code)

    def for_researcher(self) -> tuple[str | None, str | None]:
        return f"{rater_link(self.study)}?{self.study.definition.panel.id_parameter}=", self._code or None

    @property
    def _code(self) -> str:
        panel = self.study.definition.panel
        return panel.code or ("" if panel.redirect else self.campaign.reference[:8].upper())
