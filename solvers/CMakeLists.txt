add_subdirectory(obstacle)
add_subdirectory(field)
add_subdirectory(particles)
add_subdirectory(tsp)
