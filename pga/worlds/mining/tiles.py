"""The pictures of terrains, items and the agent, drawn from shapes on a 100 x 100 square."""

import zlib
from collections.abc import Callable
from functools import cache, partial

from PIL import Image, ImageDraw

Pen = ImageDraw.ImageDraw


@cache
def tile(name: str, size: int) -> Image.Image:
    """An RGBA picture. Terrains fill their square; the rest are to be pasted over one."""
    image = Image.new("RGBA", (100, 100))
    _SHAPES.get(name, partial(_draw_gem, name))(ImageDraw.Draw(image))
    return image.resize((size, size), Image.Resampling.LANCZOS)


def _flat(pen: Pen) -> None:
    pen.rectangle((0, 0, 99, 99), "#d5e6bd", "#bfd4a4", 2)


def _river(pen: Pen) -> None:
    pen.rectangle((0, 0, 99, 99), "#58a6dc")
    for x, y in ((12, 18), (48, 42), (16, 66)):
        pen.arc((x, y - 8, x + 20, y + 10), 20, 160, "#d4ecfb", 4)
        pen.arc((x + 18, y - 8, x + 38, y + 10), 20, 160, "#d4ecfb", 4)


def _bridge(pen: Pen) -> None:
    pen.rectangle((0, 0, 99, 99), "#58a6dc")
    pen.rectangle((4, 4, 95, 95), "#dcb67f", "#8a6136", 5)
    for y in (27, 50, 73):
        pen.line((6, y, 93, y), "#a97c48", 4)


def _wall(pen: Pen) -> None:
    pen.rectangle((0, 0, 99, 99), "#3f434c")
    for course, y in enumerate(range(0, 100, 25)):
        for x in range(-25 * (course % 2), 100, 50):
            pen.rectangle((x + 2, y + 2, x + 47, y + 22), "#666c78")


def _merchant(pen: Pen) -> None:
    _flat(pen)
    pen.rectangle((16, 34, 84, 88), "#f6eedd", "#6b4a86", 4)
    pen.rectangle((12, 68, 88, 90), "#6b4a86")
    for stripe, x in enumerate(range(8, 92, 17)):
        pen.rounded_rectangle(
            (x, 10, x + 16, 42), 6, "#ffffff" if stripe % 2 else "#9159c4", "#6b4a86", 2
        )


def _wood(pen: Pen) -> None:
    for x, y in ((6, 50), (16, 20)):
        pen.rounded_rectangle((x, y, x + 74, y + 31), 14, "#8f5a2b", "#4f2f13", 4)
        pen.ellipse((x + 48, y, x + 78, y + 31), "#e6bf87", "#4f2f13", 4)
        pen.ellipse((x + 59, y + 11, x + 67, y + 20), "#8f5a2b")


def _iron(pen: Pen) -> None:
    pen.polygon([(6, 78), (22, 28), (78, 28), (94, 78)], "#8793a3", "#343c49", 5)
    pen.polygon([(23, 48), (28, 34), (72, 34), (77, 48)], "#d3dae3")


def _gold(pen: Pen) -> None:
    pen.ellipse((12, 12, 88, 88), "#ffcb2e", "#96680a", 5)
    pen.polygon([(50, 28), (68, 50), (50, 72), (32, 50)], "#fff3b8", "#c79312", 3)


def _draw_gem(name: str, pen: Pen) -> None:
    """For an item that has no picture of its own, in a colour that follows from its name."""
    colour = f"hsl({zlib.crc32(name.encode()) % 360}, 75%, 55%)"
    pen.polygon([(28, 16), (72, 16), (92, 42), (50, 90), (8, 42)], colour, "#262a33", 5)


def _agent(pen: Pen) -> None:
    pen.line((50, 6, 50, 24), "#6e1414", 5)
    pen.ellipse((43, 1, 57, 15), "#e5383b", "#6e1414", 3)
    pen.rounded_rectangle((12, 22, 88, 92), 20, "#e5383b", "#6e1414", 5)
    pen.rounded_rectangle((23, 37, 77, 66), 12, "#ffffff")
    for x in (32, 56):
        pen.ellipse((x, 45, x + 12, 58), "#262a33")


def _target(pen: Pen) -> None:
    pen.rounded_rectangle((3, 3, 96, 96), 10, None, "#e5383b", 8)


_SHAPES: dict[str, Callable[[Pen], None]] = {
    "Flat": _flat,
    "Bridge": _bridge,
    "Merchant": _merchant,
    "Wall": _wall,
    "River": _river,
    "Wood": _wood,
    "Iron": _iron,
    "Gold": _gold,
    "agent": _agent,
    "target": _target,
}
