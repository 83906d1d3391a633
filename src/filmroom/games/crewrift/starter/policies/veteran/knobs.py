"""The settings that `filmroom optimize` may tune."""

from filmroom.games.crewrift.policy import Knob, Policy


class Knobs(Policy):
    vote_bar = Knob(0.6, "The chance at which it votes for someone", low=0.3, high=0.9, role="crew")
    liars = Knob(
        0.2, "How readily it takes imposters to claim proof", low=0.02, high=1.0, role="crew"
    )
    use_button = Knob(True, "Call a meeting on having proof", role="crew")
    when_done = Knob(
        "guard", "What to do once the tasks are done", choices=["guard", "patrol"], role="crew"
    )
    stalk_ticks = Knob(
        500, "How long before the kill is ready to start stalking", low=0, high=500, role="imposter"
    )
    patience_ticks = Knob(
        60, "How long a ready kill waits for each onlooker", low=0, high=400, role="imposter"
    )
    after_kill = Knob(
        "leave", "What to do after a kill", choices=["leave", "report"], role="imposter"
    )
    deny = Knob(False, "Blame its kill on whoever saw it", role="imposter")
