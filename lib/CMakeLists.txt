# Each library links only those above it.

add_subdirectory(Runtime)

heddle_library(HeddleLayout
  Layout/Boxes.cpp
  Layout/Exchange.cpp
  Layout/LinearMap.cpp
  Layout/RegisterLayout.cpp
  Layout/SharedAccess.cpp
  Layout/SharedLayout.cpp
  Layout/Slicing.cpp)

heddle_library(HeddleChips Target/Chip.cpp Target/Occupancy.cpp)
heddle_library(HeddleTarget Target/AmdInstructions.cpp Target/MatrixInstruction.cpp
  LINK HeddleChips HeddleLayout)

heddle_library(HeddleSupport USES_MLIR
  Support/Calls.cpp
  Support/Diff.cpp
  Support/Evaluate.cpp
  Support/Generate.cpp
  Support/ModuleTarget.cpp
  Support/Passes.cpp
  Support/Refusal.cpp
  Support/Registry.cpp
  Support/Reshapes.cpp
  Support/RuntimeCalls.cpp
  Support/SmallFloats.cpp
  Support/Softmax.cpp
  Support/TemporaryFolder.cpp
  Support/TextFile.cpp
  LINK HeddleChips)

heddle_library(HeddleImport USES_MLIR Import/ExpandTmTensor.cpp Import/TmTensor.cpp
  LINK HeddleSupport)
heddle_tablegen(HeddleImport Import/TmTensor.td
  dialect-decls:Import/TmTensorDialect.h.inc dialect-defs:Import/TmTensorDialect.cpp.inc
  op-decls:Import/TmTensor.h.inc op-defs:Import/TmTensor.cpp.inc)

heddle_library(HeddleTile USES_MLIR Tile/TileOps.cpp
  LINK HeddleSupport HeddleTarget)
heddle_tablegen(HeddleTile Tile/TileOps.td
  dialect-decls:Tile/TileDialect.h.inc dialect-defs:Tile/TileDialect.cpp.inc
  op-interface-decls:Tile/TileInterfaces.h.inc
  op-interface-defs:Tile/TileInterfaces.cpp.inc
  op-decls:Tile/TileOps.h.inc op-defs:Tile/TileOps.cpp.inc)

heddle_library(HeddleAnalysis USES_MLIR
  Analysis/AccessWidth.cpp
  Analysis/Aids.cpp
  Analysis/Aliasing.cpp
  Analysis/Attention.cpp
  Analysis/Barriers.cpp
  Analysis/BufferAccess.cpp
  Analysis/Contraction.cpp
  Analysis/FusionGroup.cpp
  Analysis/HandWritten/Accesses.cpp
  Analysis/HandWritten/Alignment.cpp
  Analysis/HandWritten/BlockCopy.cpp
  Analysis/HandWritten/LoopCopies.cpp
  Analysis/HandWritten/Origins.cpp
  Analysis/HandWritten/Ranges.cpp
  Analysis/HandWritten/Rings.cpp
  Analysis/HandWritten/ThreadCopy.cpp
  Analysis/HandWritten/Uniformity.cpp
  Analysis/Handoffs.cpp
  Analysis/HostWork.cpp
  Analysis/LayoutAssignment.cpp
  Analysis/SharedMemory.cpp
  Analysis/StageTable.cpp
  Analysis/SymbolicSizes.cpp
  Analysis/TensorAccess.cpp
  Analysis/WarpRoles.cpp
  LINK HeddleTile)

heddle_library(HeddleRewrite USES_MLIR
  Transforms/Rewrite.cpp
  LINK HeddleSupport)

heddle_library(HeddleTransforms USES_MLIR
  Transforms/Aids.cpp
  Transforms/AsyncGroups.cpp
  Transforms/Attention.cpp
  Transforms/Bufferize.cpp
  Transforms/Buffers.cpp
  Transforms/CoalesceStores.cpp
  Transforms/Distribute/Distribute.cpp
  Transforms/Distribute/GlobalMemory.cpp
  Transforms/Distribute/Halves.cpp
  Transforms/Distribute/Interleave.cpp
  Transforms/Distribute/MatrixOps.cpp
  Transforms/Distribute/Mbarriers.cpp
  Transforms/Distribute/Outline.cpp
  Transforms/Distribute/PerElement.cpp
  Transforms/Distribute/SharedMemory.cpp
  Transforms/Distribute/Teams.cpp
  Transforms/Distribute/TensorCopy.cpp
  Transforms/Distribute/ThreadBuilder.cpp
  Transforms/Distribute/TileOps.cpp
  Transforms/Distribute/Unfolding.cpp
  Transforms/Distribute/Warpgroups.cpp
  Transforms/FlattenLoops.cpp
  Transforms/GridRoles.cpp
  Transforms/HandWritten/AsyncCopies.cpp
  Transforms/HandWritten/Outline.cpp
  Transforms/HandWritten/Pipeline.cpp
  Transforms/HandWritten/Product.cpp
  Transforms/HandWritten/RunAhead.cpp
  Transforms/HandWritten/Teams.cpp
  Transforms/HandWritten/Tma.cpp
  Transforms/HandWritten/Variables.cpp
  Transforms/HostViews.cpp
  Transforms/InlineCalls.cpp
  Transforms/Instructions.cpp
  Transforms/Layers/ChannelsLast.cpp
  Transforms/Layers/FuseLayers.cpp
  Transforms/Layers/Inline.cpp
  Transforms/Layers/Scales.cpp
  Transforms/Layers/Softmax.cpp
  Transforms/Layers/WideSums.cpp
  Transforms/Legalize/Legalize.cpp
  Transforms/Legalize/Scalars.cpp
  Transforms/Legalize/Sizes.cpp
  Transforms/Legalize/TensorOps.cpp
  Transforms/LibraryCall.cpp
  Transforms/NewKernel.cpp
  Transforms/OnlineSoftmax.cpp
  Transforms/PeelMasks.cpp
  Transforms/Pipeline.cpp
  Transforms/PrefetchFragments.cpp
  Transforms/SpecializeAlignment.cpp
  Transforms/SplitReduction.cpp
  Transforms/StageInShared.cpp
  Transforms/Swizzle.cpp
  Transforms/Tiling.cpp
  Transforms/Tma.cpp
  Transforms/ToTiles.cpp
  Transforms/VectorizeBody.cpp
  Transforms/Views.cpp
  Transforms/WarpProduct.cpp
  Transforms/Wgmma.cpp
  LINK HeddleAnalysis HeddleRewrite)

heddle_library(HeddleLowering USES_MLIR
  Lowering/Activations.cpp
  Lowering/Assemble.cpp
  Lowering/ChipSupport.cpp
  Lowering/CodeGen.cpp
  Lowering/CopyLoops.cpp
  Lowering/LaunchSizes.cpp
  Lowering/ExpandMath.cpp
  Lowering/ExpandOps.cpp
  Lowering/ExpandSubgroupOps.cpp
  Lowering/Finish.cpp
  Lowering/HostValues.cpp
  Lowering/KernelMemory.cpp
  Lowering/LowerKernels.cpp
  Lowering/Manifest.cpp
  Lowering/ManifestFunction.cpp
  Lowering/MathLibrary.cpp
  Lowering/MergeKernels.cpp
  Lowering/NvgpuOps.cpp
  Lowering/Powers.cpp
  Lowering/Resources.cpp
  Lowering/ScratchPlan.cpp
  Lowering/SlotCounters.cpp
  Lowering/Toolchain.cpp
  LINK HeddleTransforms HeddleRuntime nlohmann_json::nlohmann_json)
set_source_files_properties(Lowering/Toolchain.cpp PROPERTIES COMPILE_DEFINITIONS
  "HEDDLE_LLVM_TOOLS=\"${LLVM_TOOLS_BINARY_DIR}\"")

# The simulator links the chip limits and nothing of Layout, so that a mistake
# in the compiler's layouts cannot cancel against the same mistake here.
heddle_library(HeddleMachine
  Simulator/Machine/AsyncProxy.cpp
  Simulator/Machine/Atomics.cpp
  Simulator/Machine/BankConflicts.cpp
  Simulator/Machine/Barriers.cpp
  Simulator/Machine/Clock.cpp
  Simulator/Machine/Cluster.cpp
  Simulator/Machine/Device.cpp
  Simulator/Machine/Fiber.cpp
  Simulator/Machine/Findings.cpp
  Simulator/Machine/Floats.cpp
  Simulator/Machine/Fragments.cpp
  Simulator/Machine/Gemm.cpp
  Simulator/Machine/GlobalMemory.cpp
  Simulator/Machine/Integers.cpp
  Simulator/Machine/Interpreter.cpp
  Simulator/Machine/Issues.cpp
  Simulator/Machine/KernelBuilder.cpp
  Simulator/Machine/KernelSurvey.cpp
  Simulator/Machine/Lanes.cpp
  Simulator/Machine/MatrixUnit.cpp
  Simulator/Machine/Memory.cpp
  Simulator/Machine/Printing.cpp
  Simulator/Machine/Report.cpp
  Simulator/Machine/TensorMap.cpp
  Simulator/Machine/WarpgroupUnit.cpp
  Simulator/Machine/WaveUnit.cpp
  LINK HeddleChips Boost::context Threads::Threads)
target_compile_options(HeddleMachine PRIVATE -O3)
# A fiber's last frames never return, so ASan's marks on its stack would outlive them.
if(CMAKE_CXX_COMPILER_ID MATCHES "Clang" AND CMAKE_CXX_FLAGS MATCHES "sanitize=address")
  target_compile_options(HeddleMachine PRIVATE "SHELL:-mllvm -asan-stack=0")
endif()

heddle_library(HeddlePtx
  Simulator/Ptx/CopyInstructions.cpp
  Simulator/Ptx/FloatInstructions.cpp
  Simulator/Ptx/IntegerInstructions.cpp
  Simulator/Ptx/MatrixInstructions.cpp
  Simulator/Ptx/MemoryInstructions.cpp
  Simulator/Ptx/Modifiers.cpp
  Simulator/Ptx/Operands.cpp
  Simulator/Ptx/Parser.cpp
  Simulator/Ptx/SyncInstructions.cpp
  Simulator/Ptx/Translator.cpp
  LINK HeddleMachine)

heddle_library(HeddleAmdIr
  Simulator/AmdIr/Accesses.cpp
  Simulator/AmdIr/Instructions.cpp
  Simulator/AmdIr/MathIntrinsics.cpp
  Simulator/AmdIr/Translator.cpp
  Simulator/AmdIr/Values.cpp
  Simulator/AmdIr/WaveIntrinsics.cpp
  LINK HeddleMachine)

if(TARGET MLIRExecutionEngineShared)
  set(execution_engine MLIRExecutionEngineShared)
else()
  set(execution_engine MLIRExecutionEngine)
endif()
heddle_library(HeddleSimulator USES_MLIR
  Simulator/Array.cpp
  Simulator/HostExpansions.cpp
  Simulator/HostLowering.cpp
  Simulator/HostTensors.cpp
  Simulator/Load.cpp
  Simulator/Program.cpp
  Simulator/Reference.cpp
  Simulator/Shapes.cpp
  Simulator/SimulatedDevice.cpp
  Simulator/Verify/Arithmetic.cpp
  Simulator/Verify/Compare.cpp
  Simulator/Verify/Data.cpp
  Simulator/Verify/Dataflow.cpp
  Simulator/Verify/Guards.cpp
  Simulator/Verify/Needs.cpp
  Simulator/Verify/Oracle.cpp
  Simulator/Verify/Plan.cpp
  Simulator/Verify/Probe.cpp
  Simulator/Verify/Runs.cpp
  Simulator/Verify/Sizes.cpp
  Simulator/Verify/Trial.cpp
  Simulator/Verify/Twin.cpp
  Simulator/Verify/Values.cpp
  Simulator/Verify/Verify.cpp
  LINK HeddleAmdIr HeddlePtx HeddleRuntime HeddleSupport ${execution_engine})
set_source_files_properties(Simulator/Program.cpp PROPERTIES
  COMPILE_DEFINITIONS "HEDDLE_LLVM_LIBRARIES=\"${LLVM_LIBRARY_DIR}\"")

if(TARGET yaml-cpp::yaml-cpp)
  set(yaml yaml-cpp::yaml-cpp)
else()
  set(yaml yaml-cpp)
endif()
heddle_library(HeddleCatalog USES_MLIR
  Catalog/Catalog.cpp
  Catalog/Checks.cpp
  Catalog/Fields.cpp
  Catalog/Knobs.cpp
  Catalog/Linker.cpp
  Catalog/Yaml.cpp
  LINK HeddleSupport ${yaml})

heddle_library(HeddleTuning USES_MLIR
  Tuning/CostModel.cpp
  Tuning/Search.cpp
  Tuning/TunedFile.cpp
  LINK HeddleCatalog)
