"""Tasks for process pools, which must be importable."""

_engines = []


def score(session, row):
    """The result, and how many times this worker has loaded the model."""
    with session:
        (result,) = session.run([row])
        session._call_engine(lambda engine: engine in _engines or _engines.append(engine))
    return result, len(_engines)
