"""Colour schemes, in families."""

from typing import NamedTuple

PAPER, BLACK, WHITE = "#faf5e9", "#17161c", "#fff"


class Palette(NamedTuple):
    ground: str
    ink: str  # legible on the ground
    first: str
    second: str
    third: str

    @property
    def accents(self) -> tuple[str, str, str]:
        return self.first, self.second, self.third

    @property
    def is_blue(self) -> bool:
        red, green, blue = bytes.fromhex(self.ground[1:])
        return red < green < blue - 16


def _family(*schemes: str) -> tuple[Palette, ...]:
    return tuple(Palette(*(f"#{colour}" for colour in scheme.split())) for scheme in schemes)


CLUB = _family(
    "10233f f4ecd8 3d9bd6 f2b134 1f4f86",
    "16151a f6efe0 e8552d f0b429 2f7f86",
    "f1e6cf 1b1a20 d8452b 1d5c8c e9a72c",
    "e9a825 191720 191720 fbf1d8 c8431f",
    "0f4c55 fbf1dc f08a3c f6d68a 0a2f38",
    "b8341f fff4de 1c1a21 f3b53f f6e6c8",
    "1c4f9c fdf6e6 0e1f3d f6e7c4 62aee6",
    "2a1b3d f7ecdc e0527a f4b551 5b4a9e",
)
NOIR = _family(
    "15151a f5efe2 d7312a f5efe2 41434f",
    "f0c22e 17161c 17161c fff6dc c9361f",
    "a61f22 fff3e0 17161c f6d9a8 6d1218",
    "12302f f1ead6 e9b949 e4dcc2 23605a",
    "e9e2d0 17161c c72c25 17161c 8d8a82",
    "141f33 f2ecdc f08c2e f5dfae 31496e",
)
COSMIC = _family(
    "0d1330 eef1ff ff7849 ffd08a 3846a3",
    "1c0f38 f8efff ee4f9b 62dbe6 51309b",
    "06262e e9fbf7 35cfae f4e98c 14606b",
    "101014 f4f1ea e6402f f4c95d 3a3f55",
    "0b2a5b f0f6ff 6cc0f5 fdf0c8 2458a6",
    "33121a fff0e0 f2913d fbd9a0 8a2f35",
)
WILD = _family(
    "14352b f6edd2 d9a941 f1dfae 2f6b4c",
    "f4dfb4 3a1f14 d9682f 7d2f22 eaa94e",
    "23204a f7eed9 e58b6b f7d58b 54499b",
    "d9ebe6 14343b 2f8484 174650 f0a44a",
    "4a1724 fbeed6 e3a13c f6dca5 963536",
    "17384f f7f0dd 6fb3b0 f6cf7d 2c647e",
)
CLOTH = _family(
    "1c3a34 f6ecd0 d2ab5a efe0b4 35615a",
    "5c1a26 f9edd6 dcae62 f1dcb5 8a3440",
    "1b2b4d f5edd8 cfaa60 e9dfc2 3a5283",
    "efe5cf 2c2420 a5482f 3c5a58 d2b478",
    "3e2a4a f7edda dba980 efdcc4 6a4c7a",
    "1f5560 f8f0dc eab676 f2e3c2 3f8088",
)
GALLERY = _family(
    "f3ebdc 23222b e2593b 264e70 efb54a",
    "f2cfc1 2d1f2b c73e3a 27474e fbf0df",
    "203c3a f6efdf ee9b6c f2dca9 5a917d",
    "dbe6ea 1c2a3a 2f6690 e8743b 9dbfcc",
    "2b2d4a f6eee2 ef8a80 f6cd7a 6670ad",
    "c4512d fff7e8 f6c667 2b2a3a f0dcc0",
)
BRIGHT = _family(
    "ffd447 26203a ef4f5f 2a7fd4 fffaf0",
    "8fd6e8 182a4a f6594b fff6dc ffc93c",
    "fdf2dc 2b2350 f2574d 21a6a0 ffbf3b",
    "f9b8c6 36183a e23a6b 3b3f9e fff3d9",
    "1f66c1 ffffff ffd23f ff8a7a a8e6e2",
    "bfe5b4 173a2e f2703c 1e7f68 fff7dc",
)
LOUD = _family(
    "121116 faf6ee ff3e55 ffd23c 2cc6d9",
    "d92b2b fffaf0 15141a ffcf40 fbe9d0",
    "efe9dc 15141a 15141a ee3d2c 2b59d1",
    "3a17a3 ffffff ff5fa8 ffdf4d 35dfd0",
    "ff8a2b 18141c 18141c fff1d6 c7271f",
    "0d3b36 f6fbe9 c6ef4a ff7a59 f6fbe9",
)
