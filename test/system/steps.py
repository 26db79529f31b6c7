"""The catalogue's schedules, a step at a time, for tests that rearrange them."""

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

HOPPER_STEPS = {
    "bufferize": STEPS["bufferize"],
    "match": STEPS["match"],
    "blocks": "transform.heddle.tile_to_blocks %mm [64, 64] cluster_m = 2 : (!op) -> ()",
    "reduction": STEPS["reduction"],
    "tiles": "%k = transform.heddle.to_tiles %f [64, 64, 32] warps = 8 : (!op) -> !op",
    "variants": STEPS["variants"],
    "stage": STEPS["stage"],
    "wgmma": "transform.heddle.rewrite_matmul_as_wgmma %f : (!op) -> ()",
    "tma": "transform.heddle.rewrite_copy_as_tma failures(suppress) %f : (!op) -> ()",
    "async": STEPS["async"],
    "pipeline": STEPS["pipeline"],
    "producer": "transform.heddle.specialize_warps failures(suppress) %f : (!op) -> ()",
    "clusters": "transform.heddle.form_clusters failures(suppress) %f : (!op) -> ()",
    "persistent": "transform.heddle.make_persistent %f blocks = 2 : (!op) -> ()",
    "epilogue": "transform.heddle.overlap_epilogue %f : (!op) -> ()",
    "swizzle": STEPS["swizzle"],
    "coalesce": STEPS["coalesce"],
    "distribute": STEPS["distribute"],
}

AMD_STEPS = {
    **{name: STEPS[name] for name in list(STEPS)[:7]},
    "mfma": "transform.heddle.rewrite_matmul_as_mfma %f warps = 2 : (!op) -> ()",
    "buffers": "transform.heddle.rewrite_copy_as_buffer_load %f : (!op) -> ()",
    "lds": "transform.heddle.rewrite_copy_as_lds_load %f : (!op) -> ()",
    "pipeline": STEPS["pipeline"],
    "interleave": "transform.heddle.interleave_instructions %f : (!op) -> ()",
    "chiplets": "transform.heddle.order_for_chiplets %f : (!op) -> ()",
    **{name: STEPS[name] for name in ("swizzle", "coalesce", "distribute")},
}
CLEAN_UP = """transform.apply_patterns to %f { transform.apply_patterns.canonicalization } : !op
transform.apply_cse to %f : !op"""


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


def leaving_out(*names, steps=STEPS):
    return [line for name, line in steps.items() if name not in names]
