"""What real drivers and chips ask of a binary, and the simulator alone would not."""

import json
import re
import shutil

import numpy as np
import pytest
from harness import ROOT, Matmul, heddle, make_bundle, verify
from layers import schedule
from steps import with_schedule
from test_launcher import draw, launch, read_function, save

SIZE = 40, 56, 48


@pytest.fixture(scope="module")
def bundles(tmp_path_factory):
    root = tmp_path_factory.mktemp("loading")
    for chip in ("sm_80", "gfx942"):
        make_bundle(Matmul(*SIZE), root / chip, f"--target={chip}")
    return root


def check_product(bundle, size, folder, **settings):
    a, b, c = draw(*size)
    launch(bundle, *save(folder, [a, b, c]), "--output-dir", folder, bundles=bundle, **settings)
    np.testing.assert_allclose(np.load(folder / "result0.npy"), a.astype(float) @ b + c, atol=1e-3)


def test_an_old_driver_gets_the_ptx(bundles, tmp_path):
    check_product(bundles / "sm_80", SIZE, tmp_path, is_old=1)


def test_a_failed_load_is_explained(bundles):
    said = launch(bundles / "sm_80", status=1, is_old=1, fail="cuModuleLoadData=222").stderr
    assert "cuModuleLoadData failed with error 200" in said and "so did the PTX" in said
    assert "this driver is for CUDA 12.4" in said
    said = launch(ROOT / "test/stored/bundle-v1", status=1, is_old=1).stderr
    assert "this driver is for CUDA 12.4" in said and "PTX" not in said
    said = launch(bundles / "gfx942", status=1, is_old=1).stderr
    assert "hipModuleLoadData failed with error 200" in said and "need ROCm 5" in said


def test_damaged_ptx_matters_only_to_an_old_driver(bundles, tmp_path):
    ptx = shutil.copytree(bundles / "sm_80", tmp_path / "copy") / "kernels.ptx"
    ptx.write_text(ptx.read_text() + "\n")
    launch(ptx.parent)
    said = launch(ptx.parent, status=1, is_old=1).stderr
    assert "failed with error 200" in said and "kernels.ptx is damaged" in said


def test_a_persistent_grid_is_cut_to_the_clusters_that_fit(tmp_path):
    size, bundle = (512, 256, 64), tmp_path / "bundle"
    flags = ["--schedule=matmul_wgmma_persistent", "--set=tile_n=64", "--target=sm_90a"]
    heddle("apply", "-", *flags, "--emit=bundle", "-o", bundle, stdin=str(Matmul(*size)))
    assert read_function(bundle)["launches"][0]["variants"][0]["cluster"] == [1, 2, 1]
    settings = dict(chip="sm_90", sms=8, grids=tmp_path / "grids")
    launch(bundle, **settings)
    check_product(bundle, size, tmp_path, clusters=3, **settings)
    launch(bundle, clusters=1, **settings)
    assert (tmp_path / "grids").read_text().split() == ["4", "3", "1"]


def test_an_hsaco_is_code_object_5(bundles):
    manifest = json.loads((bundles / "gfx942/manifest.json").read_text())
    header = (bundles / "gfx942" / manifest["binary"]["file"]).read_bytes()
    # ELFOSABI_AMDGPU_HSA, and ELFABIVERSION_AMDGPU_HSA_V5.
    assert (header[7], header[8]) == (64, 3)


def test_amds_offsets_may_leave_their_buffer():
    flags = ["--schedule=auto", "--target=gfx942", "--emit=llvm"]
    text = heddle("apply", "-", *flags, stdin=str(Matmul(100, 72, 200))).stdout
    offsets = [x for x in text.splitlines() if "getelementptr" in x and re.search(r"<7>|\(7\)", x)]
    assert offsets and not [x for x in offsets if re.search("inbounds|nuw|nusw", x)]


TMA_FOR_THREADS = """!op = !transform.any_op
!n = !transform.any_param
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.consumed}) {
    %m = transform.param.constant 128 -> !n
    %k = transform.param.constant 64 -> !n
    %w = transform.param.constant 4 -> !n
    %kernel = transform.include @tile_matmuls failures(propagate) (%root, %m, %m, %k, %w)
      : (!op, !n, !n, !n, !n) -> !op
    transform.heddle.stage_in_shared %kernel : (!op) -> ()
    transform.heddle.rewrite_matmul_as_mma_sync %kernel : (!op) -> ()
    transform.heddle.rewrite_copy_as_tma %kernel : (!op) -> ()
    transform.heddle.pipeline_shared_memory_copies %kernel stages = 3 : (!op) -> ()
    transform.heddle.prefetch_fragments %kernel : (!op) -> ()
    transform.heddle.specialize_warps %kernel : (!op) -> ()
    transform.include @finish_kernels failures(propagate) (%kernel) : (!op) -> ()
    transform.yield
  }
}"""
REFILLED = Matmul(128, 128, 320)


def with_tma(folder, *flags):
    (folder / "tma.mlir").write_text(TMA_FOR_THREADS)
    return heddle("apply", "-", "--schedule", folder / "tma.mlir", *flags, stdin=str(REFILLED))


@pytest.mark.parametrize(("chip", "space"), [("sm_120", "cta"), ("sm_90a", "cluster")])
def test_the_space_that_tma_loads_into(chip, space, tmp_path):
    with_tma(tmp_path, f"--target={chip}", "--emit=bundle", "-o", tmp_path / "bundle")
    ptx = (tmp_path / "bundle/kernels.ptx").read_text()
    assert set(re.findall(r"cp\.async\.bulk\.tensor\.\dd\.shared::(\w+)\.global", ptx)) == {space}
    check_product(tmp_path / "bundle", (128, 128, 320), tmp_path, chip=chip)


def test_a_slot_that_threads_read_is_fenced_before_its_release(tmp_path):
    text = with_tma(tmp_path, "--target=sm_90a").stdout
    events = re.findall(r"nvvm\.(ldmatrix|fence\.proxy|mbarrier\.arrive(?= ))", text)
    before = [events[i - 1] for i, event in enumerate(events) if event == "mbarrier.arrive"]
    assert set(before) == {"fence.proxy"}

    def find_hazards(program, status):
        (tmp_path / "program.mlir").write_text(program)
        return verify(REFILLED, "--against", tmp_path / "program.mlir", status=status)["hazards"]

    assert not find_hazards(text, 0)
    hazards = find_hazards(re.sub(r"nvvm\.fence\.proxy.*", "", text), 1)
    assert {hazard["kind"] for hazard in hazards} == {"missing-fence"}
    assert "overwrites shared address" in json.dumps(hazards)


def test_a_persistent_kernel_with_prefetched_fragments_does_not_race():
    steps = [
        "%m = transform.heddle.match_contraction %root : (!op) -> !op",
        "%g = transform.heddle.tile_to_blocks %m [64, 64] : (!op) -> !op",
        "transform.heddle.tile_reduction %g [32] : (!op) -> ()",
        "%k = transform.heddle.to_tiles %g [64, 64, 32] : (!op) -> !op",
        "transform.heddle.stage_in_shared %k : (!op) -> ()",
        "transform.heddle.rewrite_matmul_as_mma_sync %k : (!op) -> ()",
        "transform.heddle.create_async_groups %k : (!op) -> ()",
        "transform.heddle.pipeline_shared_memory_copies %k stages = 4 : (!op) -> ()",
        "transform.heddle.prefetch_fragments %k : (!op) -> ()",
        "transform.heddle.make_persistent %k blocks = 2 : (!op) -> ()",
    ]
    report = verify(
        with_schedule(Matmul(128, 128, 192, container="memref"), steps), "--target=sm_80"
    )
    assert report["ok"] and not report["hazards"]


def test_a_pad_may_hold_its_own_constant():
    image, padded = "tensor<32x128x28x28xf16>", "tensor<32x128x30x30xf16>"
    weights = "tensor<128x128x3x3xf16>"
    payload = f"""func.func @f(%x: {image}, %w: {weights}, %y: {image}) -> {image} {{
      %p = tensor.pad %x low[0, 0, 1, 1] high[0, 0, 1, 1] {{
      ^bb0(%n: index, %c: index, %i: index, %j: index):
        %zero = arith.constant 0.0 : f16
        tensor.yield %zero : f16
      }} : {image} to {padded}
      %r = linalg.conv_2d_nchw_fchw ins(%p, %w : {padded}, {weights}) outs(%y : {image}) -> {image}
      return %r : {image}
    }}"""
    assert schedule(payload, "sm_80").launches == 2
