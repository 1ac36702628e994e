tvp_library(tvp_graph
  SOURCES
    graph/attention.cpp
    graph/compute_ops.cpp
    graph/fold.cpp
    graph/gradient.cpp
    graph/graph.cpp
    graph/layers.cpp
    graph/placement_ops.cpp
    graph/seeded_bytes.cpp
    graph/tensor.cpp
    graph/view.cpp
    graph/view_ops.cpp
  USES tvp_numerics)

tvp_library(tvp_compiler
  SOURCES
    collectives/collective_program.cpp
    collectives/direct_collectives.cpp
    collectives/exchange_stream.cpp
    collectives/ring_collectives.cpp
    collectives/ring_grid.cpp
    compiler/attention_buffers.cpp
    compiler/attention_emitter.cpp
    compiler/collective_emitter.cpp
    compiler/command_stream.cpp
    compiler/compiler.cpp
    compiler/expr.cpp
    compiler/find_lookups.cpp
    compiler/footprint.cpp
    compiler/fusion.cpp
    compiler/kernel_builder.cpp
    compiler/kernel_emitter.cpp
    compiler/layer_list.cpp
    compiler/listing.cpp
    compiler/long_rows.cpp
    compiler/loop_nest.cpp
    compiler/memory_plan.cpp
    compiler/partition.cpp
    compiler/precise_values.cpp
    compiler/preload.cpp
    compiler/product_rows.cpp
    compiler/reduction_passes.cpp
    compiler/scalar_code.cpp
    compiler/schedule.cpp
    compiler/sparse_emitter.cpp
    compiler/tile_commands.cpp
    compiler/tile_steps.cpp
    compiler/tiling.cpp
    compiler/tiling_cost.cpp
    compiler/vector_code.cpp
    compiler/view_cuts.cpp
  USES tvp_graph tvp_network)

tvp_library(tvp_embedding
  SOURCES embedding/job_compiler.cpp embedding/ragged_bags.cpp embedding/row_shards.cpp
    embedding/seeded_data.cpp
    embedding/sparse_job.cpp
  USES tvp_compiler)

tvp_library(tvp_driver SOURCES driver/driver.cpp driver/slice_host.cpp USES tvp_graph tensorvp::systemc)

tvp_library(tvp_onnx
  SOURCES
    onnx/call.cpp
    onnx/importer.cpp
    onnx/input_shapes.cpp
    onnx/model.cpp
    onnx/operators.cpp
    onnx/operators/activation.cpp
    onnx/operators/attention.cpp
    onnx/operators/convolution.cpp
    onnx/operators/einsum.cpp
    onnx/operators/elementwise.cpp
    onnx/operators/generator.cpp
    onnx/operators/indexing.cpp
    onnx/operators/integer_products.cpp
    onnx/operators/loss.cpp
    onnx/operators/matrix.cpp
    onnx/operators/normalisation.cpp
    onnx/operators/padding.cpp
    onnx/operators/pooling.cpp
    onnx/operators/quantised.cpp
    onnx/operators/reduction.cpp
    onnx/operators/resize.cpp
    onnx/operators/sequence.cpp
    onnx/operators/shape.cpp
    onnx/operators/windows.cpp
    onnx/tensor_proto.cpp
  USES tvp_graph
  HIDES tvp_onnx_proto)

tvp_library(tvp_program
  SOURCES program/elf_image.cpp program/elf_reader.cpp program/firmware_reader.cpp program/symbol_table.cpp program/elf_writer.cpp program/manifest.cpp
  USES tvp_graph
  HIDES nlohmann_json::nlohmann_json PkgConfig::Elf)

add_subdirectory(sdk)

tvp_library(tvp_gpu_kernels
  SOURCES
    gpu/gemm_plan.cpp
    gpu/gemm_ptx.cpp
    gpu/tile_mover.cpp
  USES tvp_gpu)

tvp_library(tvp_llm
  SOURCES
    llm/checkpoint.cpp
    llm/job_program.cpp
    llm/model_config.cpp
    llm/residents.cpp
    llm/serving_step.cpp
    llm/training_step.cpp
    llm/transformer.cpp
    llm/weights.cpp
  USES tvp_compiler
  HIDES nlohmann_json::nlohmann_json)
