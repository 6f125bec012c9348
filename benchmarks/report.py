"""Results as Markdown."""

HEADING = "| Suite | Case | Path | Time | First row / this | Target |\n|---|---|---|--:|--:|---|"


def duration(seconds):
    scale, unit = (1e6, "µs") if seconds < 1e-3 else (1e3, "ms") if seconds < 1 else (1, "s")
    return f"{seconds * scale:.3g} {unit}".replace("1e+03", "1000")


def ratio(result, path):
    return next(iter(result["measured"].values()))[0] / result["measured"][path][0]


def verdict(result, path):
    target = result["targets"].get(path)
    return (
        f"{target}x {'met' if round(ratio(result, path), 2) >= target else 'missed'}"
        if target
        else ""
    )


def rows(result):
    for path, (seconds, peak) in result["measured"].items():
        time = duration(seconds) + (f", {peak >> 20} MB" if peak else "")
        cells = (
            result["suite"],
            result["case"],
            path,
            time,
            f"{ratio(result, path):.2f}x",
            verdict(result, path),
        )
        yield f"| {' | '.join(cells)} |"
