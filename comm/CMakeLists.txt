halostep_layer(comm
  placement.cpp
  detail/asynchronous_halo.cpp
  detail/channels.cpp
  detail/communicator.cpp
  detail/decomposition.cpp
  detail/halo_exchange.cpp
  detail/halo_plan.cpp
  detail/ipc_handshake.cpp
  detail/link.cpp
  detail/link_speed.cpp
  detail/memory_check.cpp
  detail/row_joiner.cpp)
target_link_libraries(halostep_comm PUBLIC halostep_core MPI::MPI_CXX)
