add_subdirectory(obstacle)
add_subdirectory(field)
add_subdirectory(particles)
