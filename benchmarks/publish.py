"""Write saved results into docs/benchmarks.md, and draw the README's chart.

`python -m benchmarks.publish RESULTS` takes the file that `python -m benchmarks --save` wrote.
"""

import json
import sys
from itertools import groupby
from pathlib import Path

from benchmarks.report import duration, ratio, verdict

DOCS = Path(__file__).resolve().parent.parent / "docs"
MARK = "<!-- Everything below is written by benchmarks.publish. -->"
TITLES = {
    "onnxruntime": "ONNX Runtime",
    "litert": "LiteRT",
    "onert": "onert",
    "armnn": "Arm NN",
    "mxnet": "MXNet",
    "mindspore": "MindSpore Lite",
    "drift": "Drift checks",
}
BARS = {"run, NumPy": "#2a6fb0", "bind": "#7fb2df", "PyPy bind": "#e08a2c"}


def _cell(result, path):
    seconds, peak = result["measured"][path]
    memory = f", {peak >> 20} MB" if peak else ""
    if path == next(iter(result["measured"])):
        return duration(seconds) + memory
    note = verdict(result, path)
    note = f" (**{note}**)" if note.endswith("missed") else note and f" ({note})"
    return f"{ratio(result, path):.2f}x{memory}{note}"


def _tables(results):
    """Cases that race the same paths share a table."""
    by_paths = {}
    for result in results:
        paths = tuple(result["measured"])
        wider = next(
            (
                each
                for each in by_paths
                if set(paths) <= set(each) and paths[0] == each[0] and len(paths) > 5
            ),
            paths,
        )
        by_paths.setdefault(wider, []).append(result)
    for paths, group in by_paths.items():
        yield f"| Case | {' | '.join(paths)} |\n|---|{'--:|' * len(paths)}"
        for result in group:
            cells = (_cell(result, path) if path in result["measured"] else "" for path in paths)
            yield f"| {result['case'].removeprefix('wide: ')} | {' | '.join(cells)} |"
        yield ""


def _chart(tiny):
    scale, left, step = 480 / max(ratio(r, path) for r in tiny for path in BARS), 130, 62
    height = 60 + step * len(tiny)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="680" height="{height}"'
        ' font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        '<text x="10" y="20" font-size="14">Times faster than the official binding, on a tiny model</text>',
    ]
    for n, (path, colour) in enumerate(BARS.items()):
        parts.append(f'<rect x="{left + 110 * n}" y="32" width="10" height="10" fill="{colour}"/>')
        parts.append(f'<text x="{left + 110 * n + 14}" y="41">{path}</text>')
    for row, result in enumerate(tiny):
        top = 56 + step * row
        parts.append(f'<text x="10" y="{top + 28}">{TITLES[result["suite"]]}</text>')
        for n, (path, colour) in enumerate(BARS.items()):
            times, y = ratio(result, path), top + 16 * n
            parts.append(
                f'<rect x="{left}" y="{y}" width="{times * scale:.0f}" height="14" fill="{colour}"/>'
            )
            parts.append(
                f'<text x="{left + times * scale + 4:.0f}" y="{y + 11}">{times:.1f}x</text>'
            )
    return "\n".join([*parts, "</svg>\n"])


def main():
    # A case that was run again replaces its earlier result.
    saved = {
        (each["suite"], each["case"]): each
        for each in map(json.loads, Path(sys.argv[1]).read_text().splitlines())
    }
    results = sorted(saved.values(), key=lambda result: list(TITLES).index(result["suite"]))
    page = DOCS / "benchmarks.md"
    lines, tiny = [page.read_text().partition(MARK)[0] + MARK, ""], []
    for suite, group in groupby(results, lambda result: result["suite"]):
        group = list(group)
        lines += [f"## {TITLES[suite]}", "", *_tables(group)]
        tiny += [result for result in group if BARS.keys() <= result["measured"].keys()][:1]
    page.write_text("\n".join(lines))
    (DOCS / "speed.svg").write_text(_chart(tiny))


if __name__ == "__main__":
    main()
