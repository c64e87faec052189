#!/usr/bin/env python3
"""Draws docs/speed.svg from the tables of docs/performance.md."""

import math
from pathlib import Path
from typing import NamedTuple

DOCS = Path(__file__).resolve().parents[2] / "docs"
WIDTH, LINE, EVEN, PIXELS_AN_OCTAVE = 800, 20, 300, 78


class Bar(NamedTuple):
    label: str
    peer: str
    ratio: float


def read_table(heading: str) -> list[dict[str, str]]:
    section = (DOCS / "performance.md").read_text().split(f"## {heading}\n")[1]
    table = next(block for block in section.split("\n\n") if block.startswith("|"))
    names, _, *rows = (
        [cell.strip() for cell in line.split("|")[1:-1]] for line in table.split("\n")
    )
    return [dict(zip(names, row, strict=True)) for row in rows]


def against_fastest_peer(heading: str) -> list[Bar]:
    bars = []
    for row in read_table(heading):
        names = list(row)
        own = names.index("rlx")
        if peers := [(float(row[name]), name) for name in names[own + 1 :] if row[name]]:
            milliseconds, peer = min(peers)
            label = ", ".join(row[name] for name in names[:own])
            bars.append(Bar(label, peer, milliseconds / float(row["rlx"])))
    return bars


def draw_bar(bar: Bar, y: int) -> str:
    end = EVEN + PIXELS_AN_OCTAVE * math.log2(bar.ratio)
    colour = "#1b7f5c" if bar.ratio >= 1 else "#c2452d"
    return (
        f'<text x="20" y="{y}">{bar.label}</text>'
        f'<rect x="{min(end, EVEN):.0f}" y="{y - 12}" width="{abs(end - EVEN):.0f}" height="15" '
        f'fill="{colour}"/>'
        f'<text x="{max(end, EVEN) + 6:.0f}" y="{y}">{bar.ratio:.2f} x {bar.peer}</text>'
    )


def main() -> None:
    parts, y = [], 0
    for heading, title in [
        ("One step on an H100", "On an H100"),
        ("One step on the CPU", "MiniLM-L6 on two CPU threads"),
    ]:
        y += LINE * 3 // 2
        caption = f"{title}: rlx's speed over its fastest peer's (log scale)"
        parts.append(f'<text x="10" y="{y}" font-weight="bold">{caption}</text>')
        top = y + 6
        for bar in against_fastest_peer(heading):
            y += LINE
            parts.append(draw_bar(bar, y))
        parts.append(f'<path d="M{EVEN} {top}V{y + 5}" stroke="black"/>')
    (DOCS / "speed.svg").write_text(
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y + LINE}" '
        'font-family="sans-serif" font-size="13">\n'
        '<rect width="100%" height="100%" fill="white"/>\n' + "\n".join(parts) + "\n</svg>\n"
    )


if __name__ == "__main__":
    main()
