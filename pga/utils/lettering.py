"""Text for pictures. Each piece is drawn once and then pasted, since frames repeat most of it."""

from functools import cache, lru_cache

from PIL import Image, ImageDraw, ImageFont

Colour = tuple[int, int, int]

PAPER: Colour = (250, 249, 245)
INK: Colour = (38, 42, 51)
FAINT: Colour = (122, 127, 138)


def draw_text(
    image: Image.Image,
    at: tuple[int, int],
    text: str,
    size: int,
    colour: Colour = INK,
    align: float = 0,
) -> int:
    """Writes a line with its top at `at`; `align` 0.5 centres it there. Gives its right edge."""
    mask = _mask(text, size)
    left = at[0] - int(align * mask.width)
    image.paste(colour, (left, at[1]), mask)
    return left + mask.width


def render_text_page(text: str) -> Image.Image:
    """The start of a text, as a picture whose size is always the same."""
    image = Image.new("RGB", (300, 220), PAPER)
    for row, line in enumerate(text.splitlines()[:12]):
        draw_text(image, (22, 4 + 18 * row), line[:80], 14)
    return image


@lru_cache(maxsize=4096)
def _mask(text: str, size: int) -> Image.Image:
    font = _font(size)
    mask = Image.new("L", (int(font.getlength(text)) + 1, size * 4 // 3))
    ImageDraw.Draw(mask).text((0, 0), text, fill=255, font=font)
    return mask


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)
