"""Draws comparisons with nginx as SVG: a bar for each median, and a dot for each run."""
import statistics
from html import escape

from .load import CPU_US, P99_MS, RATE

LABELS, PANEL, BAR, ROW, TOP = 150, 230, 150, 24, 34
SERVERS = [("Shortwire", "#7fb2f0"), ("nginx", "#c9ccd1")]


def text(x, y, words, weight="normal"):
    return f'<text x="{x:.0f}" y="{y}" font-weight="{weight}">{escape(words)}</text>'


def bar(left, top, values, largest, colour, digits):
    median, scale = statistics.median(values), BAR / largest
    yield f'<rect x="{left}" y="{top}" width="{median * scale:.1f}" height="18" fill="{colour}"/>'
    for value in values:
        yield f'<circle cx="{left + value * scale:.1f}" cy="{top + 9}" r="2" opacity="0.6"/>'
    yield text(left + max(values) * scale + 8, top + 14, f"{median:,.{digits}f}")


def group(top, name, sides):
    yield text(12, top - 8, name, "bold")
    for row, (server, _) in enumerate(SERVERS):
        yield text(24, top + row * ROW + 14, server)
    for column, figure in enumerate([RATE, CPU_US, P99_MS]):
        left, values = LABELS + column * PANEL, [list(map(figure.of, runs)) for runs in sides]
        yield text(left, top - 8, figure.title)
        for row, (_, colour) in enumerate(SERVERS):
            yield from bar(left, top + row * ROW, values[row], max(map(max, values)), colour,
                           figure.digits)


def draw(path, comparisons):
    """`comparisons` maps a name to Shortwire's runs and nginx's."""
    step = TOP + len(SERVERS) * ROW + 8
    width, height = LABELS + 3 * PANEL, step * len(comparisons)
    shapes = [shape for number, each in enumerate(comparisons.items())
              for shape in group(TOP + number * step, *each)]
    path.write_text("\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="13" fill="#1f2328">',
        '<rect width="100%" height="100%" fill="white"/>', *shapes, "</svg>\n"]))
