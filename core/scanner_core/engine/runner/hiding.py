"""Applies a changed rule for hiding to the assets that a run did not process.

Those are in a folder that could not be listed, of another workflow than the one that was rerun, or
from a live feed. Without this, an output could be sent an asset that a description hides.
"""

from scanner_core.engine.runner.expansion import release_hidden_members
from scanner_core.engine.runner.removal import may_remove
from scanner_core.engine.runner.session import Session


def apply_hiding(session: Session) -> None:
    store = session.store
    keys = {id(each.planner): each.planner for each in session.config.sources}
    hiding_keys = {key: planner.hiding_key() for key, planner in keys.items()}
    for index, source in enumerate(session.config.sources):
        known, key = store.sources[session.numbers[index]], hiding_keys[id(source.planner)]
        if known.hiding_key == key or session.is_hiding_held:
            continue
        session.begin(index, "categories")
        for folder, old in store.select(store.sources.assets_of([known.number])):
            is_shown = known.number in session.db.source_sets[old.sources]
            if is_shown and old.item and old.rules != source.choice(folder).key:
                session.add([session.job_for(folder, old)], reads=False)
                session.make_room()
        session.drain()
        session.write_withheld([index] if may_remove(session, index, 0) else [], may_show=False)
        if not session.is_hiding_held:
            release_hidden_members(session, known.number)
            known.hiding_key = key
            with session.db.writing():
                store.sources.save(known)
