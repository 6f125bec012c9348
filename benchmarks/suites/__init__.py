"""One module for each runtime, with:

- `official(workload, kind="numpy")`: a contender that does what `run` does through the official
  binding, with the same threads: set the inputs, run, and get results that the caller owns.
  If `workload.rows` is set, it resizes at each call.
- `official_load(path)`: a contender whose statement loads the model, ready to run.
- `cases(folder)`: the runtime's own `Case`s. Models may be written in `folder`.
"""
