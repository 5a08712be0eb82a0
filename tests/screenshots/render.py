#!/usr/bin/python3
"""Draw the output of `tmux capture-pane -e -p -N` as a PNG.

    tmux capture-pane -e -p -N | tests/screenshots/render.py screen.png

Lines and blocks are drawn as shapes, because a font's leave seams between cells.
"""

import argparse
import re
import sys
import unicodedata
from dataclasses import dataclass, replace
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

Rgb = tuple[int, int, int]
Box = tuple[int, int, int, int]

FONTS = Path("/usr/share/fonts/truetype/dejavu")
ESCAPE = re.compile(r"\x1b\[([0-9;:]*)m|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|[\x0e\x0f]")
SUPERSAMPLE = 4

# The arms of each line glyph: left, right, up, down.
LINES = {
    "─": "lr", "│": "ud", "┌": "rd", "┐": "ld", "└": "ru", "┘": "lu",
    "├": "rud", "┤": "lud", "┬": "lrd", "┴": "lru", "┼": "lrud",
}  # fmt: skip
ROUND_CORNERS = {"╭": (1, 1), "╮": (-1, 1), "╰": (1, -1), "╯": (-1, -1)}
SHADES = {"░": 0.25, "▒": 0.5, "▓": 0.75}


@dataclass(frozen=True)
class Palette:
    """What a terminal supplies: its default colours and the sixteen named ones."""

    foreground: Rgb
    background: Rgb
    named: tuple[Rgb, ...]

    def indexed(self, index: int) -> Rgb:
        if index < 16:
            return self.named[index]
        if index >= 232:
            grey = 8 + 10 * (index - 232)
            return (grey, grey, grey)
        levels = (0, 95, 135, 175, 215, 255)
        index -= 16
        return (levels[index // 36], levels[index // 6 % 6], levels[index % 6])


def palette_of(colours: str) -> Palette:
    values = [(int(c[:2], 16), int(c[2:4], 16), int(c[4:], 16)) for c in colours.split()]
    return Palette(values[0], values[1], tuple(values[2:]))


DARK = palette_of(
    "d5d9e0 14171c 1c2026 f2636e 6fcf82 e8bf62 5ea8f5 c78cf0 56c7d6 c5cad3 "
    "5f6773 ff858d 92e3a1 f7d68a 8bc2ff dcb0fa 83e0eb ffffff"
)
LIGHT = palette_of(
    "24292f ffffff 24292f cf222e 116329 9a6700 0969da 8250df 1b7c83 d0d7de "
    "57606a a40e26 1a7f37 633c01 218bff a475f9 3192aa ffffff"
)


@dataclass(frozen=True)
class Style:
    foreground: Rgb | None = None
    background: Rgb | None = None
    bold: bool = False
    dim: bool = False
    italic: bool = False
    underline: bool = False
    reverse: bool = False


@dataclass
class Cell:
    column: int
    row: int
    text: str
    width: int
    style: Style


def take_colour(codes: list[int], palette: Palette) -> Rgb:
    """Consume the arguments of SGR 38 or 48."""
    if codes.pop(0) == 5:
        return palette.indexed(codes.pop(0))
    return (codes.pop(0), codes.pop(0), codes.pop(0))


def apply_sgr(style: Style, parameters: str, palette: Palette) -> Style:
    codes = [int(code or 0) for code in re.split("[;:]", parameters)]
    while codes:
        code = codes.pop(0)
        if code == 0:
            style = Style()
        elif code in (1, 2, 22):
            bold = code != 22 and (style.bold or code == 1)
            style = replace(style, bold=bold, dim=code != 22 and (style.dim or code == 2))
        elif code in (3, 23):
            style = replace(style, italic=code == 3)
        elif code in (4, 24):
            style = replace(style, underline=code == 4)
        elif code in (7, 27):
            style = replace(style, reverse=code == 7)
        elif code in (38, 39):
            style = replace(style, foreground=take_colour(codes, palette) if code == 38 else None)
        elif code in (48, 49):
            style = replace(style, background=take_colour(codes, palette) if code == 48 else None)
        elif code // 10 in (3, 9):
            style = replace(style, foreground=palette.named[code % 10 + 8 * (code >= 90)])
        elif code // 10 in (4, 10):
            style = replace(style, background=palette.named[code % 10 + 8 * (code >= 100)])
    return style


def parse(capture: str, palette: Palette) -> list[Cell]:
    cells: list[Cell] = []
    style = Style()
    for row, line in enumerate(capture.removesuffix("\n").split("\n")):
        column = position = 0
        while position < len(line):
            if escape := ESCAPE.match(line, position):
                if escape[1] is not None:
                    style = apply_sgr(style, escape[1], palette)
                position = escape.end()
                continue
            char = line[position]
            position += 1
            if unicodedata.category(char) in ("Mn", "Me") and cells:
                cells[-1].text += char
                continue
            width = 2 if unicodedata.east_asian_width(char) in "WF" else 1
            cells.append(Cell(column, row, char, width, style))
            column += width
    return cells


def blend(front: Rgb, back: Rgb, share: float) -> Rgb:
    red, green, blue = (
        round(f * share + b * (1 - share)) for f, b in zip(front, back, strict=True)
    )
    return (red, green, blue)


def colours_of(style: Style, palette: Palette) -> tuple[Rgb, Rgb]:
    front = style.foreground or palette.foreground
    back = style.background or palette.background
    if style.reverse:
        front, back = back, front
    return (blend(front, back, 0.55) if style.dim else front), back


class Painter:
    def __init__(self, columns: int, rows: int, size: int, background: Rgb) -> None:
        faces = {
            (False, False): "",
            (True, False): "-Bold",
            (False, True): "-Oblique",
            (True, True): "-BoldOblique",
        }
        self.fonts = {
            key: ImageFont.truetype(str(FONTS / f"DejaVuSansMono{face}.ttf"), size)
            for key, face in faces.items()
        }
        self.width = round(self.fonts[False, False].getlength("M"))
        self.height = round(size * 1.3)
        self.baseline = round(size * 0.99)
        self.stroke = max(1, size // 14)
        self.margin = self.width
        extent = (columns * self.width + 2 * self.margin, rows * self.height + 2 * self.margin)
        self.image = Image.new("RGB", extent, background)
        self.draw = ImageDraw.Draw(self.image)

    def box(self, cell: Cell) -> Box:
        left = self.margin + cell.column * self.width
        top = self.margin + cell.row * self.height
        return (left, top, left + cell.width * self.width, top + self.height)

    def fill(self, box: Box, colour: Rgb) -> None:
        self.draw.rectangle((box[0], box[1], box[2] - 1, box[3] - 1), fill=colour)

    def centre(self) -> tuple[int, int]:
        return ((self.width - self.stroke) // 2, (self.height - self.stroke) // 2)

    def line(self, box: Box, arms: str, colour: Rgb) -> None:
        x, y = box[0] + self.centre()[0], box[1] + self.centre()[1]
        right, bottom = x + self.stroke, y + self.stroke
        shapes = {
            "l": (box[0], y, right, bottom),
            "r": (x, y, box[2], bottom),
            "u": (x, box[1], right, bottom),
            "d": (x, y, right, box[3]),
        }
        for arm in arms:
            self.fill(shapes[arm], colour)

    def corner(self, box: Box, direction: tuple[int, int], colour: Rgb) -> None:
        """Draw one corner of a rounded rectangle that extends far beyond the cell."""
        mask = Image.new("L", (self.width * SUPERSAMPLE, self.height * SUPERSAMPLE))
        stroke, far = self.stroke * SUPERSAMPLE, 4 * mask.height
        x, y = (value * SUPERSAMPLE for value in self.centre())
        left, right = (x, far) if direction[0] > 0 else (-far, x + stroke - 1)
        top, bottom = (y, far) if direction[1] > 0 else (-far, y + stroke - 1)
        ImageDraw.Draw(mask).rounded_rectangle(
            (left, top, right, bottom), radius=mask.width // 2, outline=255, width=stroke
        )
        self.image.paste(colour, box, mask.reduce(SUPERSAMPLE))

    def glyph(self, cell: Cell, front: Rgb, back: Rgb) -> None:
        box = left, top, right, bottom = self.box(cell)
        char = cell.text[0]
        if char in LINES:
            self.line(box, LINES[char], front)
        elif char in ROUND_CORNERS:
            self.corner(box, ROUND_CORNERS[char], front)
        elif char in SHADES:
            self.fill(box, blend(front, back, SHADES[char]))
        elif char in "━┃":
            x, y = left + self.centre()[0], top + self.centre()[1]
            near, far = -self.stroke, 2 * self.stroke
            flat = (left, y + near, right, y + far)
            self.fill(flat if char == "━" else (x + near, top, x + far, bottom), front)
        elif "▁" <= char <= "█":
            eighths = ord(char) - ord("▁") + 1
            self.fill((left, bottom - self.height * eighths // 8, right, bottom), front)
        elif "▉" <= char <= "▏":
            eighths = 7 - (ord(char) - ord("▉"))
            self.fill((left, top, left + max(1, self.width * eighths // 8), bottom), front)
        elif char != " ":
            font = self.fonts[cell.style.bold, cell.style.italic]
            self.draw.text((left, top + self.baseline), cell.text, front, font, anchor="ls")
        if cell.style.underline:
            y = top + self.baseline + 2 * self.stroke
            self.fill((left, y, right, y + self.stroke), front)


def render(capture: str, palette: Palette = DARK, size: int = 20) -> Image.Image:
    cells = parse(capture, palette)
    columns = max((cell.column + cell.width for cell in cells), default=1)
    rows = capture.removesuffix("\n").count("\n") + 1
    painter = Painter(columns, rows, size, palette.background)
    # Backgrounds go first, so that none cuts off a neighbour's overhanging glyph.
    for cell in cells:
        painter.fill(painter.box(cell), colours_of(cell.style, palette)[1])
    for cell in cells:
        painter.glyph(cell, *colours_of(cell.style, palette))
    return painter.image


def main() -> None:
    parser = argparse.ArgumentParser(description="Draw a tmux capture, read from standard input.")
    parser.add_argument("output", type=Path, help="the PNG to write")
    parser.add_argument("--light", action="store_true", help="as a white terminal")
    parser.add_argument("--size", type=int, default=20, help="font size in pixels")
    arguments = parser.parse_args()
    capture = sys.stdin.buffer.read().decode()
    image = render(capture, LIGHT if arguments.light else DARK, arguments.size)
    image.save(arguments.output, optimize=True)


if __name__ == "__main__":
    main()
