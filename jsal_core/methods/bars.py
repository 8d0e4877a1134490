"""Black bars around a letterboxed picture, which would otherwise be its whole border."""

import numpy as np

from ..imaging.arrays import Mask, Picture

_BLACK = 12  # 8-bit levels; compression leaves bars a little above zero
_LIT_SHARE = 0.75  # of the first line past a bar; an object on black lights less of it


def inside_bars(guide: Picture) -> tuple[slice, slice]:
    """The rows and columns between a matching pair of bars; all of them if there is none."""
    height, width = guide.shape[:2]
    rows = columns = 0
    if guide[0, 0].max() <= _BLACK:
        lit = (guide[..., 0] > _BLACK) | (guide[..., 1] > _BLACK) | (guide[..., 2] > _BLACK)
        rows, columns = _bar_depth(lit), _bar_depth(lit.T)
    return slice(rows, height - rows), slice(columns, width - columns)


def _bar_depth(lit: Mask) -> int:
    """The rows to drop from both the top and the bottom."""
    if not (lit[:, 0].any() or lit[:, -1].any()):
        return 0  # black all round is the background of an object
    shares = np.count_nonzero(lit, axis=1) / lit.shape[1]
    first, last = int(np.argmax(shares > 0)), int(np.argmax(shares[::-1] > 0))
    depth = max(first, last) + 1  # the row that a bar ends in is partly black
    if min(first, last) == 0 or abs(first - last) > 1 or 5 * depth > 2 * len(shares):
        return 0
    return depth if max(shares[depth], shares[-1 - depth]) >= _LIT_SHARE else 0
