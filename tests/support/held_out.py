"""Session ids for tests of try-outs, which leave out the fifth of all ids that is held out."""

from itertools import count

from authoring.verdicts.agreement.held_out import is_held_out


def tried_id(name):
    """Gives the name itself if it is not held out, and otherwise one that begins with it."""
    return next(each for n in count() if not is_held_out(each := name + "_" * n))


def tried(document):
    return document | {"session_id": tried_id(document["session_id"])}
