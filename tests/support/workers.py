"""Tasks for process pools, which must be importable."""

_engines = set()


def score(session, row):
    """The result, and how many times this worker has loaded a model."""
    (result,) = session.run([row])
    session._call_engine(_engines.add)
    return result, len(_engines)
