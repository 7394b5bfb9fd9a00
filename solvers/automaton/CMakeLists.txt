halostep_layer(automaton
  solver.cpp
  detail/grid/space.cpp
  detail/grid/sweep.cpp
  detail/grid/sweep_cpu.cpp
  detail/grid/sweep_cuda.cu
  detail/grid/packed_cells.cu
  detail/hashlife/editing.cpp
  detail/hashlife/evolution.cpp
  detail/hashlife/space.cpp
  detail/hashlife/queries.cpp
  detail/hashlife/store.cpp
  detail/start.cpp
  detail/stimuli.cpp
  detail/validation.cpp)
target_link_libraries(halostep_automaton PUBLIC halostep_comm PRIVATE hwy::hwy)
