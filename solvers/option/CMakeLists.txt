halostep_layer(option solver.cpp detail/market.cpp detail/validation.cpp detail/valuation.cpp)
target_link_libraries(halostep_option PUBLIC halostep_obstacle)
