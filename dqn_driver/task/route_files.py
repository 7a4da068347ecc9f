"""DeepRacer's routes: NumPy files whose rows are a centre, an inner edge and an outer edge."""

import io
from tokenize import TokenError

import numpy as np

from dqn_driver.core.errors import UserError, refuse_if
from dqn_driver.task.number_table import Table


def route_table(data: bytes, max_rows: int) -> Table:
    """As a centre line with its widths. Repeated rows are kept, and later leave no segment."""
    try:
        # The header says how much to allocate, so a false one must not be believed.
        np.lib.format.read_magic(file := io.BytesIO(data))
        shape, _, dtype = np.lib.format.read_array_header_1_0(file)
        refuse_if(
            dtype.kind not in "fiu", "it holds objects, not numbers, and nothing is unpickled"
        )
        if len(shape) != 2 or shape[1] not in (2, 6) or not 2 <= shape[0] <= max_rows:
            raise UserError(
                f"its shape is {shape}; expected 2 to {max_rows:,} rows of x and y, for the centre "
                "alone or for the centre, the inner edge and the outer edge"
            )
        rows = np.load(io.BytesIO(data), allow_pickle=False).astype(float)
    except (ValueError, EOFError, SyntaxError, TypeError, TokenError) as error:
        raise UserError(f"it is a truncated or damaged NumPy file ({error})") from error
    refuse_if(not (np.abs(rows) < 1e12).all(), "it holds a number that is vast or not finite")
    if rows.shape[1] == 2:
        return Table(rows, ["x", "y"], False, {})
    centre, inner, outer = (rows.reshape(-1, 3, 2) @ [1, 1j]).T
    widths = np.abs([inner - centre, outer - centre])
    inner_is_left = (np.gradient(centre).conj() * (inner - centre)).imag.sum() > 0
    right, left = widths[::-1] if inner_is_left else widths
    return Table(
        np.column_stack([rows[:, :2], right, left]), ["x", "y", "right", "left"], False, {}
    )
