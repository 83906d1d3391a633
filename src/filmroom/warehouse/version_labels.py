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
    return one == other or one == _unnumbered(other) or other == _unnumbered(one)


def version_labels(
    warehouse: Warehouse, versions: Collection[tuple[str, str]], warnings: list[str]
) -> Labels:
    """The label of each name and id. A name gets an id added only once it has two versions.

    An empty id stands for seats whose version is unknown, and they keep the name.
    """
    if not versions:
        return {}
    with warehouse.open_for_import() as tables:
        query = "SELECT DISTINCT policy, version_id FROM seats WHERE policy != version_id"
        stored = sorted(tables.tuples(query), key=lambda pair: (is_numbered(pair[0]), pair))
    known: Labels = {}
    ids_of = defaultdict(set)
    for label, version_id in stored:
        name = _without_id(label, version_id)
        ids_of[name].add(version_id)
        for spelt in (name, _unnumbered(name), version_id):
            known[spelt, version_id] = label
    new = sorted(set(versions) - known.keys())
    for name, version_id in new:
        ids_of[name].add(version_id)
        if is_numbered(name) and (label := known.get((_unnumbered(name), version_id))):
            warnings.append(f"{name} is the version that the lab already has as {label}.")
    labels = {
        (name, version_id): f"{name}:{_short(version_id, ids_of[name])}"
        for name, version_id in new
        if version_id and len(ids_of[name]) > 1
    }
    warnings += [
        f"{name} has {len(ids_of[name])} versions, which are kept apart. New ones are named "
        f"after their ids, as {label} is."
        for name, label in {name: label for (name, _), label in labels.items()}.items()
    ]
    return labels | {version: known[version] for version in versions if version in known}


def _unnumbered(label: str) -> str:
    return re.sub(r":v\d+$", "", label)


def _without_id(label: str, version_id: str) -> str:
    return label.removesuffix(f":{version_id}").removesuffix(f":{version_id[:8]}")


def _short(version_id: str, among: Collection[str]) -> str:
    """The start of a UUID, if that is enough."""
    is_enough = sum(other[:8] == version_id[:8] for other in among) == 1
    return version_id[:8] if is_enough and re.fullmatch(UUID, version_id) else version_id
