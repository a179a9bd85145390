"""How large the clauses are that the program search enumerates."""

from relearn.data.bias import Bias
from relearn.search.programs import kernels
from relearn.search.programs.enumeration import Extent
from relearn.search.programs.forms import Start

_USUAL_BODY, _USUAL_VARS, _OWN_VARS = 10, 6, 3  # where the bias sets no limit
_ROWS = 32  # of a table, for each example, until smaller ones have run out


def usual_extent(bias: Bias, start: Start) -> Extent:
    limits, known = bias.limits, len(start.variables)
    variables = limits.max_vars or max(_USUAL_VARS, known + _OWN_VARS * bias.inferred)
    return Extent(
        _USUAL_BODY if limits.max_body is None else limits.max_body,
        max(variables, known),
        kernels.MAX_VARS if limits.max_depth is None else limits.max_depth,
        _ROWS,
    )


def unfolded(extent: Extent, bias: Bias) -> Extent:
    """How large a clause within the bias can get if its invented predicates are spelled out."""
    body = max(extent.body, min(extent.body**2, _USUAL_BODY))
    variables = extent.variables * (3 if bias.limits.max_vars else 1)
    return extent._replace(body=body, variables=variables)
