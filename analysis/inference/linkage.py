"""Which systems a design lets us compare."""

import numpy as np

from analysis.coding import Ints, compact, cross_table


def components(system: Ints, group: Ints, size: int) -> Ints:
    """Give one code to the systems that a chain of shared groups (raters, say) connects."""
    incidence = cross_table(group, system, width=size)
    reach = (incidence.T @ incidence).toarray() + np.eye(size) > 0
    # Squaring doubles the length of the chains that are followed.
    while not np.array_equal(reach, further := reach.astype(float) @ reach > 0):
        reach = further
    return compact(reach.argmax(axis=1)) if size else np.zeros(0, dtype=np.int64)
