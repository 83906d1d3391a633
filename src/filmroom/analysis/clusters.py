"""The unit of independence, which every interval and p-value over a lab's episodes uses."""

from filmroom.warehouse.store import Tables

SAME_GAME = "coalesce(repeat_digest, replay_digest, episode_id)"
"""SQL over `episodes` whose value is equal for episodes that are the same game played again."""


def clusters_of(tables: Tables) -> dict[str, str]:
    """Returns each episode's cluster, by episode id. Different clusters are independent.

    Two episodes are in one cluster if they are in the same block, and so share a seed and
    opponents, or if one is an exact repeat of the other. A repeat therefore joins two blocks.
    """
    query = f"SELECT episode_id, coalesce(block, {SAME_GAME}), {SAME_GAME} FROM episodes"
    rows = list(tables.tuples(query))
    first_seen_in: dict[str, str] = {}
    joined_to: dict[str, str] = {}

    def cluster(name: str) -> str:
        while name in joined_to:
            name = joined_to[name]
        return name

    # In sorted order, clusters join the earliest, which keeps the chains short.
    for _, block, game in sorted(rows, key=lambda row: row[1]):
        if (other := first_seen_in.setdefault(game, block)) != block:
            first, second = sorted((cluster(other), cluster(block)))
            if first != second:
                joined_to[second] = first
    return {episode_id: cluster(block) for episode_id, block, _ in rows}
