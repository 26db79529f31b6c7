"""The mma.sync schedule, a step at a time, for tests that rearrange it."""

STEPS = {
    "bufferize": "%f = transform.heddle.bufferize %root : (!op) -> !op",
    "match": "%mm = transform.heddle.match_contraction %f : (!op) -> !op",
    "blocks": "transform.heddle.tile_to_blocks %mm [32, 64] group_m = 2 : (!op) -> ()",
    "reduction": "transform.heddle.tile_reduction %f [32] : (!op) -> ()",
    "tiles": "%k = transform.heddle.to_tiles %f [32, 64, 32] : (!op) -> !op",
    "variants": "transform.heddle.specialize_alignment %f : (!op) -> ()",
    "stage": "transform.heddle.stage_in_shared %f : (!op) -> ()",
    "mma": "transform.heddle.rewrite_matmul_as_mma_sync %f warps = 2 : (!op) -> ()",
    "async": "transform.heddle.create_async_groups %f {bypass_l1} : (!op) -> ()",
    "pipeline": "transform.heddle.pipeline_shared_memory_copies %f stages = 3 : (!op) -> ()",
    "prefetch": "transform.heddle.prefetch_fragments %f : (!op) -> ()",
    "swizzle": "transform.heddle.swizzle_shared %f : (!op) -> ()",
    "coalesce": "transform.heddle.coalesce_stores %f : (!op) -> ()",
    "distribute": "transform.heddle.distribute %f : (!op) -> ()",
}


def with_schedule(payload, lines):
    body = []
    for line in lines:
        # A step that consumes its handle gets one of its own.
        for consumer, kind in (
            ("to_tiles", "scf.forall"),
            ("specialize_alignment", "tile.kernel"),
            ("distribute", "tile.kernel"),
        ):
            if f".{consumer} %f" in line:
                match = f'transform.structured.match ops{{["{kind}"]}} in %f'
                body.append(f"%{consumer} = {match} : (!op) -> !op")
                line = line.replace("%f", f"%{consumer}")
        body.append(line)
    steps = "\n".join(body)
    return f"""!op = !transform.any_op
{payload}
module attributes {{transform.with_named_sequence}} {{
  transform.named_sequence @__transform_main(%module: !op) {{
    %root = transform.structured.match ops{{["func.func"]}} in %module : (!op) -> !op
    {steps}
    transform.yield
  }}
}}"""


def leaving_out(*names):
    return [line for name, line in STEPS.items() if name not in names]
