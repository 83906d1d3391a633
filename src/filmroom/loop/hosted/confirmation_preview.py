"""The batches that a confirmation would ask for next. Nothing is uploaded or created."""

from typing import Any

from filmroom.loop.confirm.run import FEWEST_FOR_A_TEST, Confirmer
from filmroom.loop.hosted.ledger import Ledger
from filmroom.loop.hosted.preview import bodies_of, next_round
from filmroom.loop.hosted.requests import Requests
from filmroom.loop.progress import PlayerWarning


def first_requests(
    confirmer: Confirmer, requests: Requests, ledger: Ledger | None, new_campaign: bool
) -> list[dict[str, Any]]:
    """Returns the next round of the hosted test. With no signal yet, it is that of a later one.

    `confirmer` must be unable to upload. With a `ledger`, its listener is told the cost.
    """
    record, listener = confirmer.record, confirmer.listener
    confirmer.require_same_platform()
    under_way, links = None if new_campaign else record.under_way(), record.waiting()
    if under_way:
        campaign = record.hosted.campaigns()[-1]
    else:
        campaign = confirmer.campaign(links or record.unconfirmed(), new=new_campaign)
    if not (under_way or links or (new_campaign and record.under_way())):
        listener(
            PlayerWarning(
                "No local signal is waiting, so nothing would be sent now. These requests show "
                "how the next one would be tested."
            )
        )
    for text in campaign.design.notes:
        listener(PlayerWarning(text))
    left = max(confirmer.left(campaign), 0)
    if ledger:
        is_new = campaign.number > len(record.hosted.campaigns())
        affordable = ledger.affordable(FEWEST_FOR_A_TEST, new_campaign=is_new)
        left = left if affordable is None else min(left, affordable)
        listener(ledger.forecast(left, new_campaign=is_new))
    test = under_way[1] if under_way else None
    return bodies_of(requests, [next_round(confirmer.hosted, campaign, campaign.seed, test, left)])
