"""One label for each version of a policy, where the evidence gives an id and no number."""

import re
from collections import defaultdict
from collections.abc import Collection

from filmroom.warehouse.sources import UUID
from filmroom.warehouse.store import Warehouse

Labels = dict[tuple[str, str], str]  # by a policy's name and its version's id


def is_numbered(label: str) -> bool:
    return bool(re.search(r":v\d+$", label))


def could_be_same(one: str, other: str) -> bool:
    """Whether two labels are equal, but for a version that one of them leaves out."""
    return one == other or one.startswith(f"{other}:") or other.startswith(f"{one}:")


def version_labels(
    warehouse: Warehouse, versions: Collection[tuple[str, str]], warnings: list[str]
) -> Labels:
    """The label of each name and id. A name stands alone until it is met with a second id."""
    if not versions:
        return {}
    with warehouse.open_for_import() as tables:
        query = "SELECT DISTINCT policy, version_id FROM seats WHERE policy != version_id"
        stored = sorted(tables.tuples(query), key=lambda pair: (is_numbered(pair[0]), pair))
    known: Labels = {}
    ids_of = defaultdict(set)
    for label, version_id in stored:
        name = label.removesuffix(f":{_short(version_id)}")
        ids_of[name].add(version_id)
        for spelt in (name, re.sub(r":v\d+$", "", name), version_id):
            known[spelt, version_id] = label
    new = sorted(set(versions) - known.keys())
    for name, version_id in new:
        ids_of[name].add(version_id)
    labels = {
        (name, version_id): f"{name}:{_short(version_id)}" if len(ids_of[name]) > 1 else name
        for name, version_id in new
    }
    warnings += [
        f"{name} has {len(ids_of[name])} versions, which are kept apart. New ones are named "
        f"after their ids, as {label} is."
        for name, label in {n: label for (n, _), label in labels.items() if label != n}.items()
    ]
    return labels | {version: known[version] for version in versions if version in known}


def _short(version_id: str) -> str:
    return version_id[:8] if re.fullmatch(UUID, version_id) else version_id
