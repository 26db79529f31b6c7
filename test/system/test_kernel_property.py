"""No generated kernel makes one of the four ops crash or change a result.

HEDDLE_PROPERTY_SEEDS=START:STOP picks other seeds.
"""

import os
import random

import pytest
from generators import GENERATORS
from launches import outline, try_step

SEEDS = range(*map(int, os.environ.get("HEDDLE_PROPERTY_SEEDS", "0:30").split(":")))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("op", GENERATORS)
def test_generated_kernel(op, seed):
    payload, line, must_apply = GENERATORS[op](random.Random(seed))
    if seed % 3 == 0:
        payload = outline(payload)
    result, said = try_step(payload, op, line, may_be_constant=True)
    assert not must_apply or (result and not said), said + payload
